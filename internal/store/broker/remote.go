package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Remote says how to reach a running broker. The names are those of the `nats` tool.
type Remote struct {
	URL      string `name:"nats" placeholder:"URL" help:"Use the running broker at this URL, or these comma-separated ones."`
	Token    string `placeholder:"TOKEN" help:"The broker's token."`
	Creds    string `placeholder:"FILE" help:"User credentials."`
	NKey     string `name:"nkey" placeholder:"FILE" help:"A user's nkey seed."`
	TLSCA    string `name:"tlsca" placeholder:"FILE" help:"The authority that signed the broker's certificate."`
	TLSCert  string `name:"tlscert" placeholder:"FILE" help:"A client certificate."`
	TLSKey   string `name:"tlskey" placeholder:"FILE" help:"The key of the client certificate."`
	JSDomain string `name:"js-domain" placeholder:"NAME" help:"The JetStream domain that has the corpora, such as the hub's from a leaf node."`
}

var userInfo = regexp.MustCompile(`(^|,|//)[^,/]*@`)

// Redacted returns the URLs without any password or token in them.
func (r Remote) Redacted() string { return userInfo.ReplaceAllString(r.URL, "$1") }

// ErrUnreachable means that no broker answered, so that trying later may work.
var ErrUnreachable = errors.New("cannot reach the broker")

// Connect is [Remote.Dial] for a caller that needs JetStream.
func (r Remote) Connect(ctx context.Context, log zerolog.Logger) (*nats.Conn, error) {
	conn, err := r.Dial(ctx, log)
	if err != nil {
		return nil, err
	}
	if err := r.CheckJetStream(ctx, conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Dial returns a connection that reconnects for ever, and gives up slow writes once ctx has ended.
// Its errors never show a password or token.
func (r Remote) Dial(ctx context.Context, log zerolog.Logger) (*nats.Conn, error) {
	options, err := r.options()
	if err = cmp.Or(r.checkURLs(), err); err != nil {
		return nil, err
	}
	if strings.ContainsAny(r.JSDomain, ".*> \t\r\n") {
		return nil, errors.New("--js-domain takes a name with no dot, wildcard or space")
	}
	link := newLink(ctx)
	conn, err := nats.Connect(r.URL, append(options, Lasting(log), link.option)...)
	if err != nil {
		return nil, r.explain(err)
	}
	if err := checkVersion(conn.ConnectedServerVersion()); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the broker at %s %w", r.Redacted(), err)
	}
	go link.ping(conn)
	context.AfterFunc(ctx, func() { leave(conn) })
	return conn, nil
}

// checkURLs refuses URLs that the library would misread, and so leak a secret in its error: a password
// with / in it looks like a port and a path, and a token with a comma like a host and a second URL.
func (r Remote) checkURLs() error {
	afterBareHost := false
	for text := range strings.SplitSeq(r.URL, ",") {
		text = strings.TrimSpace(text)
		hasScheme := strings.Contains(text, "://")
		if !hasScheme {
			text = "nats://" + text
		}
		parsed, err := url.Parse(text)
		if err != nil || strings.Contains(parsed.Path, "@") || parsed.User != nil && afterBareHost && !hasScheme {
			return errors.New("--nats is not a URL: write it as nats://HOST:PORT, and percent-encode any password in it")
		}
		if parsed.RawQuery+parsed.Fragment != "" {
			return errors.New("--nats takes nothing after a ? or #: give a token with --token, and percent-encode any password")
		}
		afterBareHost = parsed.User == nil
	}
	return nil
}

func (r Remote) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return fmt.Errorf("the broker at %s refused the credentials: check --token, --creds, --nkey or --tlscert", r.Redacted())
	case errors.Is(err, nats.ErrNkeysNotSupported):
		return fmt.Errorf("the broker at %s takes no nkeys: leave out --nkey", r.Redacted())
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the broker at %s has no TLS: turn it on there, or use nats:// and no --tls flag", r.Redacted())
	case untrusted:
		return fmt.Errorf("the broker at %s is not trusted (%w): check --tlsca and the host name", r.Redacted(), err)
	case errors.Is(err, nats.ErrTLS), strings.Contains(err.Error(), "remote error: tls:"): // crypto/tls has no type for a peer's alert.
		return fmt.Errorf("the broker at %s refused the connection (%w): check --tlscert and --tlskey", r.Redacted(), err)
	}
	return fmt.Errorf("%w at %s (%w): check --nats, and that it is running", ErrUnreachable, r.Redacted(), err)
}

// options reads each file at once. Its errors name the flag and not the file,
// since people sometimes give the secret itself.
func (r Remote) options() ([]nats.Option, error) {
	options := []nats.Option{nats.Token(r.Token)}
	nkey := func(o *nats.Options) error {
		option, err := nats.NkeyOptionFromSeed(r.NKey)
		if err != nil {
			return err
		}
		return option(o)
	}
	var trial nats.Options
	for _, file := range []struct {
		given  string
		option nats.Option
		advice string
	}{
		{r.Creds, nats.UserCredentials(r.Creds), "--creds must name a readable credentials file"},
		{r.NKey, nkey, "--nkey must name a readable file with a user's seed, and cannot go with --creds"},
		{r.TLSCA, nats.RootCAs(r.TLSCA), "--tlsca must name a readable PEM file of certificates"},
		{r.TLSCert + r.TLSKey, nats.ClientCert(r.TLSCert, cmp.Or(r.TLSKey, r.TLSCert)), "--tlscert and --tlskey must name readable PEM files of a certificate and its key"},
	} {
		if file.given == "" {
			continue
		}
		if file.option(&trial) != nil || trial.Nkey != "" && trial.UserJWT != nil {
			return nil, errors.New(file.advice)
		}
		options = append(options, file.option)
	}
	return options, nil
}

// Lasting makes a connection reconnect for ever, and log what befalls it.
func Lasting(log zerolog.Logger) nats.Option {
	return func(options *nats.Options) error {
		options.Name = "fqstream"
		options.MaxReconnect, options.IgnoreAuthErrorAbort = -1, true
		options.ReconnectWait, options.ReconnectJitter = 250*time.Millisecond, 100*time.Millisecond
		// A broker that the network cuts off never closes the connection. Frequent pings detect that within seconds.
		options.PingInterval, options.MaxPingsOut = pingInterval, 3
		options.DisconnectedErrCB = func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn().Err(err).Msg("lost the broker; reconnecting")
			}
		}
		options.ReconnectedCB = func(*nats.Conn) { log.Info().Msg("reconnected to the broker") }
		options.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn().Err(err).Msg("the broker reported an error")
		}
		return nil
	}
}

// checkVersion refuses a server older than the oldest that has been tried. An earlier 2.10 lost data when its replicas were raised.
func checkVersion(version string) error {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err == nil && slices.Compare([]int{major, minor, patch}, []int{2, 10, 29}) < 0 {
		return fmt.Errorf("is nats-server %s, which can lose data: upgrade it to 2.10.29 or later, and best to 2.15.3", version)
	}
	return nil
}

// CheckJetStream returns why the connection leads to no JetStream, or nil.
func (r Remote) CheckJetStream(ctx context.Context, conn *nats.Conn) error {
	if enabled, _ := conn.ConnectedServerJetStream(); enabled && r.JSDomain == "" {
		return nil
	}
	// Another server of its cluster may have JetStream.
	js, err := jetstream.New(conn)
	if r.JSDomain != "" {
		js, err = jetstream.NewWithDomain(conn, r.JSDomain)
	}
	if err == nil {
		_, err = js.AccountInfo(ctx)
	}
	switch {
	case err == nil:
		return nil
	case r.JSDomain != "":
		return fmt.Errorf("%w of JetStream domain %q through %s: check --js-domain, and the leaf node's link", ErrUnreachable, r.JSDomain, r.Redacted())
	}
	return fmt.Errorf("the broker at %s has no JetStream: start nats-server with -js, or on a leaf node give --js-domain", r.Redacted())
}
