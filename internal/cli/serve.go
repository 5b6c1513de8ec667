package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/heap"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/web"
)

type serveCommand struct {
	Listen    string       `placeholder:"HOST:PORT" default:"127.0.0.1:4222" help:"Where the broker listens (default 127.0.0.1:4222)."`
	HTTP      string       `placeholder:"HOST:PORT" default:"127.0.0.1:8080" help:"Where HTTP is served (default 127.0.0.1:8080)."`
	Insecure  bool         `help:"Listen beyond loopback with no --token, so that anyone who can connect may read and write."`
	AllowHost []string     `placeholder:"NAME" help:"Answer HTTP under this host name too. Without --token, only localhost and IP addresses are answered."`
	Demo      bool         `help:"Replay the example stories as a live feed, into the corpus \"demo\" of a temporary store."`
	Wait      bool         `help:"With --nats, wait for a broker that is not running yet, instead of failing."`
	Following followFlags  `embed:""`
	Webhooks  webhookFlags `embed:""`
	Corpus    corpusFlags  `embed:""`
}

func (serveCommand) Help() string {
	return `It makes the corpus if that is missing, and serves every corpus of the store. With --token, clients of the broker and of HTTP must give that token. With --nats it runs no broker and no stage, and serves HTTP alone.

    fqstream serve
    fqstream serve --demo
    fqstream serve --follow https://example.org/news.rss
    fqstream serve --corpus tickets --language de --listen 127.0.0.1:14222`
}

func (c *serveCommand) Run(a *app) error {
	if !c.Demo {
		return c.serve(a)
	}
	a.Corpus = cmp.Or(a.Corpus, "demo")
	return a.withTemporaryStore(func() error { return c.serve(a) })
}

func (c *serveCommand) serve(a *app) error {
	settings, err := c.Corpus.newCorpus(a.corpusName())
	if err == nil && c.Demo {
		settings, err = c.Corpus.demoCorpus(settings)
	}
	if err == nil && a.Remote.URL == "" {
		err = c.checkExposure(a, "--listen", c.Listen)
	}
	if err = cmp.Or(err, c.checkExposure(a, "--http", c.HTTP), c.Webhooks.check()); err != nil {
		return err
	}
	feeds, err := c.Following.feeds(source.Options{})
	if err != nil {
		return err
	}
	listener, err := web.Listen(c.HTTP)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // Serving has usually closed it.
	heap.Lasting()
	cores.AllowSpareThreads()
	log := a.logger(zerolog.InfoLevel)
	conn, address, stop, err := c.connect(a, log)
	if err != nil {
		return err
	}
	defer stop()
	catalog, err := store.NewCatalogIn(conn, a.domain())
	if err != nil {
		return err
	}
	corpus, _, err := c.Corpus.ensure(&session{app: a, ctx: a.ctx, conn: conn, catalog: catalog.WithJobs(questions.DefaultJobs)}, settings)
	if store.Permanent(err) && !c.Demo {
		log.Error().Err(err).Msg("serving only the other corpora")
	} else if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(a.ctx)
	if c.Demo {
		group.Go(func() error { return replayExample(ctx, corpus) })
	}
	if len(feeds) > 0 && err == nil {
		group.Go(func() error {
			c.Following.followInService(ctx, corpus, feeds, log)
			return nil
		})
	}
	log.Info().Str("broker", address).Str("http", "http://"+listener.Addr().String()).Str("corpus", settings.Name).Msg("ready")
	host, _, _ := net.SplitHostPort(c.HTTP) // checkExposure has read it.
	options := web.Options{Corpus: settings.Name, Token: a.Remote.Token, Hosts: append(c.AllowHost, host), Limits: web.DefaultLimits}
	group.Go(func() error { return web.Serve(ctx, listener, web.Gateway(catalog, options)) })
	return group.Wait()
}

// checkExposure refuses to open an unguarded port to other machines by accident.
func (c *serveCommand) checkExposure(a *app, flag, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return usageError("%s is %q: give a host and port, such as 127.0.0.1:9000", flag, address)
	}
	if !isExposed(address) || a.Remote.Token != "" || c.Insecure {
		return nil
	}
	return usageError("%s %s is open to other machines: guard it with --token, or allow that with --insecure", flag, address)
}

// connect starts the broker and the stages, or under --nats only connects.
func (c *serveCommand) connect(a *app, log zerolog.Logger) (conn *nats.Conn, address string, stop func(), err error) {
	if a.Remote.URL != "" {
		if len(c.Webhooks.WebhookHosts) > 0 {
			log.Warn().Msg("under --nats this process posts nothing: give --webhook-hosts to the scorers")
		}
		conn, err = connect(a.ctx, a.Remote, c.Wait, log)
		return conn, a.Remote.Redacted(), conn.Close, err
	}
	// A short command may be about to let the store go.
	const poll, patience = 100 * time.Millisecond, 5 * time.Second
	options := embedded.Options{Options: broker.Options{Dir: a.dataDir(), Listen: c.Listen, Token: a.Remote.Token, Log: log}, Cache: a.cache(log)}
	options.WebhookHosts = c.Webhooks.WebhookHosts
	for began := time.Now(); ; {
		started, err := embedded.Start(options)
		if err == nil {
			return started.Conn, "nats://" + started.Broker.Address, started.Close, nil
		}
		if !errors.Is(err, broker.ErrHeld) {
			return nil, "", nil, err
		}
		if time.Since(began) > patience || !stage.Sleep(a.ctx, poll) {
			holder, _ := broker.ReadHolder(a.dataDir()) // Without it the message only lacks a number.
			return nil, "", nil, fmt.Errorf("process %d holds the store %s: stop it, or choose another folder with --data", holder.PID, a.dataDir())
		}
	}
}
