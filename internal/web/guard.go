package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// pagePolicy lets the dashboard load and call only this server, and forbids turning a string into markup.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func withSafetyHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// guarded serves a route to those who may read and write the corpora.
func (g *gateway) guarded(method string, next handler) http.Handler {
	return g.route(method, func(w http.ResponseWriter, r *http.Request) error {
		if err := checkOrigin(r); err != nil {
			return err
		}
		if !g.hasToken(r) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="fqstream"`)
			return schema.Errorf(schema.CodeUnauthorized, "this server needs its token: send the header Authorization: Bearer TOKEN")
		}
		return next(w, r)
	})
}

// route checks what every path but the probes requires.
func (g *gateway) route(method string, next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := g.checkHost(r.Host)
		if err == nil && r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
			w.Header().Set("Allow", method)
			err = schema.Errorf(schema.CodeMethodNotAllowed, "%.100q does not take %.20s: use %s", r.URL.Path, r.Method, method)
		}
		if err == nil {
			err = next(w, r)
		}
		if err != nil {
			g.fail(w, err)
		}
	})
}

// checkHost defeats DNS rebinding, in which another site points its own name at this
// server so that its page counts as one of ours. Such a page would not know a token.
func (g *gateway) checkHost(hostAndPort string) error {
	host := strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), ".")
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	if _, err := netip.ParseAddr(host); err == nil || g.Token != "" || isHost("localhost") || slices.ContainsFunc(g.Hosts, isHost) {
		return nil
	}
	return schema.Errorf(schema.CodeForbidden, "this server does not answer to the name %.100q: use its address, or start it with --allow-host or --token", host)
}

var crossOrigin http.CrossOriginProtection

// checkOrigin holds reads to the rule that the standard library has for writes.
func checkOrigin(r *http.Request) error {
	asWrite := *r
	asWrite.Method = http.MethodPost
	if crossOrigin.Check(&asWrite) != nil {
		return schema.Errorf(schema.CodeForbidden, "a page from another site may not use this server: call it from your own server instead")
	}
	return nil
}

func (g *gateway) hasToken(r *http.Request) bool {
	if g.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Digests are of one length, so the time taken tells nothing of the token's.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(g.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
