package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/heap"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

type workerFlags struct {
	HTTP     string        `placeholder:"HOST:PORT" help:"Serve /healthz, /readyz and /metrics at this address."`
	Insecure bool          `help:"Let --http listen beyond loopback, where anyone who can connect may read the metrics."`
	Wait     bool          `help:"Wait for a broker that is not running yet, instead of failing."`
	LogLevel string        `placeholder:"LEVEL" enum:"debug,info,warn,error" default:"info" help:"Log debug, info, warn or error and above."`
	Local    cacheFlags    `embed:""`
	Remote   broker.Remote `embed:"" group:"broker"`
	// Plugins holds the flags that only one stage has.
	kong.Plugins
}

type scoreFlags struct {
	Copies int `placeholder:"N" default:"1" help:"Have at least N scorers hold each corpus, and share its queries and jobs. The highest that any scorer gives counts."`

	Webhooks webhookFlags `embed:""`
}

// Worker runs one stage as a program until a signal comes, and returns its exit status.
func Worker(name, description string, work func(context.Context, *nats.Conn) error) int {
	var flags workerFlags
	score := scoreFlags{Copies: 1}
	if name == schema.StageScore {
		flags.Plugins = kong.Plugins{&score}
	}
	description += " It serves every corpus of the broker, which is " + nats.DefaultURL + " unless --nats says otherwise."
	return program(name, description, &flags, func(ctx context.Context, _ *kong.Context, status *render.Status) error {
		if score.Copies < 1 {
			return usageError("--copies is %d: give 1 or more", score.Copies)
		}
		if err := score.Webhooks.check(); err != nil {
			return err
		}
		heap.Lasting()
		if name == schema.StageScore {
			cores.AllowSpareThreads()
		}
		flags.Remote.URL = cmp.Or(flags.Remote.URL, nats.DefaultURL)
		log := newLogger(status, flags.LogLevel, zerolog.InfoLevel)
		ctx = store.WithCache(log.WithContext(ctx), flags.Local.open(workerCacheDir(), log))
		err := flags.run(stage.WithWebhookHosts(stage.WithCopies(ctx, score.Copies), score.Webhooks.WebhookHosts), work)
		if ctx.Err() != nil {
			log.Info().Msg("stopped")
			return nil
		}
		return err
	})
}

func (f *workerFlags) run(ctx context.Context, stage func(context.Context, *nats.Conn) error) error {
	var connected atomic.Pointer[nats.Conn]
	group, ctx := errgroup.WithContext(store.WithDomain(ctx, f.Remote.JSDomain))
	if f.HTTP != "" {
		if !f.Insecure && isExposed(f.HTTP) {
			return usageError("--http %s is open to other machines: allow that with --insecure, or give a loopback address", f.HTTP)
		}
		listener, err := web.Listen(f.HTTP)
		if err != nil {
			return err
		}
		zerolog.Ctx(ctx).Info().Str("http", "http://"+listener.Addr().String()).Msg("serving probes")
		group.Go(func() error { return web.Serve(ctx, listener, web.Probes(f.Remote.JSDomain, connected.Load)) })
	}
	group.Go(func() error {
		conn, err := connect(ctx, f.Remote, f.Wait, *zerolog.Ctx(ctx))
		if err != nil {
			return err
		}
		defer conn.Close()
		connected.Store(conn)
		zerolog.Ctx(ctx).Info().Str("broker", f.Remote.Redacted()).Msg("started")
		return stage(ctx, conn)
	})
	return group.Wait()
}

// isExposed reports whether listening at a well-formed address could let other machines connect.
func isExposed(address string) bool {
	host, _, err := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	return err == nil && host != "localhost" && !ip.IsLoopback()
}

func connect(ctx context.Context, remote broker.Remote, wait bool, log zerolog.Logger) (*nats.Conn, error) {
	for attempt := 1; ; attempt++ {
		conn, err := remote.Connect(ctx, log)
		if !wait || !errors.Is(err, broker.ErrUnreachable) {
			return conn, err
		}
		if attempt == 1 {
			log.Warn().Err(err).Msg("waiting for the broker")
		}
		if !stage.Sleep(ctx, time.Second) {
			return nil, context.Cause(ctx)
		}
	}
}
