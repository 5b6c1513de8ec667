package webhook

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

const mostURLBytes = 2048

// Hosts lists where the operator lets webhooks go: each a HOST:PORT, or a host alone for any of its ports.
// Hosts are compared as they are written, so a name allows none of its addresses, and an address none of its names.
type Hosts []string

var hostName = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)

// canonical returns the one way of writing a host and a port, which may be empty.
func canonical(host, port string) (_, _ string, valid bool) {
	host = strings.TrimSuffix(host, ".")
	// Only ASCII is folded: a client would take any other name for its own IDNA form.
	if address, err := netip.ParseAddr(host); err == nil {
		host, valid = address.String(), true
	} else if !strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		host = strings.ToLower(host)
		valid = hostName.MatchString(host)
	}
	if port == "" {
		return host, "", valid
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return host, strconv.FormatUint(number, 10), valid && err == nil && number > 0
}

func splitEntry(entry string) (host, port string, valid bool) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		return canonical(strings.TrimSuffix(strings.TrimPrefix(entry, "["), "]"), "")
	}
	host, port, valid = canonical(host, port)
	return host, port, valid && port != ""
}

// Validate refuses an entry that could never match.
func (h Hosts) Validate() error {
	for i, entry := range h {
		if _, _, valid := splitEntry(entry); !valid {
			// It may be a whole URL, and so is not repeated.
			return schema.Errorf(schema.CodeBadRequest, "entry %d of the webhook hosts is wrong: give HOST:PORT or a host name, with no scheme, path or *", i+1)
		}
	}
	return nil
}

// Check fails unless the operator has listed a URL's host.
func (h Hosts) Check(rawURL string) error {
	host, port, err := address(rawURL)
	if err != nil || slices.ContainsFunc(h, func(entry string) bool {
		listed, listedPort, valid := splitEntry(entry)
		return valid && listed == host && (listedPort == "" || listedPort == port)
	}) {
		return err
	}
	return schema.Errorf(schema.CodeForbidden, "the scorer may not post to %s: start it with --webhook-hosts %[1]s", net.JoinHostPort(host, port))
}

// address returns where a URL leads. Its errors do not quote the URL, which may hold a credential.
func address(rawURL string) (host, port string, err error) {
	if len(rawURL) > mostURLBytes {
		return "", "", schema.Errorf(schema.CodeBadRequest, "the webhook's URL takes %d bytes, and the limit is %d", len(rawURL), mostURLBytes)
	}
	if parsed, err := url.Parse(rawURL); err == nil && !strings.Contains(rawURL, " ") {
		usualPort, known := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
		if host, port, valid := canonical(parsed.Hostname(), cmp.Or(parsed.Port(), usualPort)); known && valid {
			return host, port, nil
		}
	}
	return "", "", schema.Errorf(schema.CodeBadRequest, "the webhook's URL is wrong: write it as https://HOST/PATH or http://HOST:PORT/PATH, with an ASCII host and no spaces")
}

// Origin returns the part of a URL that may be shown. A chat service's secret is its path, so that is left out too.
func Origin(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
