package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// Remote says how to reach a running broker. The names are those of the `nats` tool.
type Remote struct {
	URL     string `name:"nats" placeholder:"URL" help:"Use the running broker at this URL, or these comma-separated ones."`
	Token   string `placeholder:"TOKEN" help:"The broker's token."`
	Creds   string `placeholder:"FILE" help:"User credentials."`
	NKey    string `name:"nkey" placeholder:"FILE" help:"A user's nkey seed."`
	TLSCA   string `name:"tlsca" placeholder:"FILE" help:"The authority that signed the broker's certificate."`
	TLSCert string `name:"tlscert" placeholder:"FILE" help:"A client certificate."`
	TLSKey  string `name:"tlskey" placeholder:"FILE" help:"The key of the client certificate."`
}

var userInfo = regexp.MustCompile(`(^|,|//)[^,/]*@`)

// Redacted returns the URLs without any password or token in them.
func (r Remote) Redacted() string { return userInfo.ReplaceAllString(r.URL, "$1") }

// ErrUnreachable means that no broker answered, so that trying later may work.
var ErrUnreachable = errors.New("cannot reach the broker")

// Connect returns a connection that reconnects for ever.
func (r Remote) Connect(ctx context.Context, log zerolog.Logger) (*nats.Conn, error) {
	options, err := r.options()
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(r.URL, append(options, Lasting(log))...)
	if _, unparsed := errors.AsType[*url.Error](err); unparsed {
		return nil, errors.New("--nats is not a URL: write it as nats://HOST:PORT") // Its own message would show a password.
	}
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("the broker at %s refused the credentials: check --token, --creds or --nkey", r.Redacted())
	case err != nil:
		return nil, fmt.Errorf("%w at %s (%w): check --nats, and that it is running", ErrUnreachable, r.Redacted(), err)
	}
	if err := checkServer(ctx, conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the broker at %s %w", r.Redacted(), err)
	}
	return conn, nil
}

func (r Remote) options() ([]nats.Option, error) {
	var options []nats.Option
	if r.Token != "" {
		options = append(options, nats.Token(r.Token))
	}
	if r.Creds != "" {
		options = append(options, nats.UserCredentials(r.Creds))
	}
	if r.NKey != "" {
		nkey, err := nats.NkeyOptionFromSeed(r.NKey)
		if err != nil {
			return nil, fmt.Errorf("--nkey: %w", err)
		}
		options = append(options, nkey)
	}
	if r.TLSCA != "" {
		options = append(options, nats.RootCAs(r.TLSCA))
	}
	if r.TLSCert != "" {
		options = append(options, nats.ClientCert(r.TLSCert, cmp.Or(r.TLSKey, r.TLSCert)))
	}
	return options, nil
}

// Lasting makes a connection reconnect for ever, and log what befalls it.
func Lasting(log zerolog.Logger) nats.Option {
	return func(options *nats.Options) error {
		options.Name = "fqstream"
		options.MaxReconnect, options.IgnoreAuthErrorAbort = -1, true
		options.ReconnectWait, options.ReconnectJitter = 250*time.Millisecond, 100*time.Millisecond
		// A broker that is cut off, and so closes nothing, is then left within seconds.
		options.PingInterval, options.MaxPingsOut = 3*time.Second, 3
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

func checkServer(ctx context.Context, conn *nats.Conn) error {
	var major, minor int
	version := conn.ConnectedServerVersion()
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < 10) {
		return fmt.Errorf("is nats-server %s: upgrade it to 2.10 or later", version)
	}
	if enabled, _ := conn.ConnectedServerJetStream(); enabled {
		return nil
	}
	// Another server of its cluster may have JetStream.
	js, err := jetstream.New(conn)
	if err == nil {
		_, err = js.AccountInfo(ctx)
	}
	if err != nil {
		return errors.New("has no JetStream: start nats-server with -js")
	}
	return nil
}
