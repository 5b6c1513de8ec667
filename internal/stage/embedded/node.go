package embedded

import (
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/store/cache"
)

// Options describe an embedded broker and the stages that run on it.
type Options struct {
	broker.Options
	// Brief marks a short command, which needs no background job. It runs them only for a guest that may.
	Brief bool
	// Cache, if set, is where the stages keep local copies of documents.
	Cache *cache.Cache
	// WebhookHosts is stage.Env.WebhookHosts.
	WebhookHosts []string
	// Broken is stage.Env.Broken.
	Broken func(corpus string, err error)
}

// briefName is how a short command's connections tell the store's holder that they need no job.
const briefName = "fqstream (brief)"

func (o Options) named() nats.Option {
	if o.Brief {
		return nats.Name(briefName)
	}
	return nats.Name("fqstream")
}

// Node is an embedded broker with the three stages.
type Node struct {
	Broker *broker.Embedded
	Stages *Stages
	// Conn is the stages' connection.
	Conn *nats.Conn
}

// Start starts a node. It fails with broker.ErrHeld if another process has the store.
func Start(options Options) (*Node, error) {
	embedded, err := broker.Start(options.Options)
	if err != nil {
		return nil, err
	}
	n := &Node{Broker: embedded}
	if err := n.startStages(options); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) startStages(options Options) (err error) {
	if n.Conn, err = nats.Connect(n.Broker.Address, nats.InProcessServer(n.Broker), nats.Token(n.Broker.Token), broker.Lasting(options.Log), options.named()); err != nil {
		return err
	}
	env, err := stage.NewEnv(n.Conn, options.Log)
	if err != nil {
		return err
	}
	if options.Cache != nil {
		env.Catalog = env.Catalog.WithCache(options.Cache)
	}
	if env.Broken, env.WebhookHosts = options.Broken, options.WebhookHosts; options.Brief {
		env.Unattended = func() bool { return !n.hasAudience() }
	}
	n.Stages, err = StartStages(env)
	return err
}

// hasAudience reports whether anyone may be listening for scores: a subscriber that is not a short command.
func (n *Node) hasAudience() bool {
	return slices.ContainsFunc(n.Broker.Connections(), func(c *server.ConnInfo) bool { return c.Name != briefName && c.NumSubs > 0 })
}

// hasGuests reports whether another process is connected.
func (n *Node) hasGuests() bool {
	return slices.ContainsFunc(n.Broker.Connections(), func(c *server.ConnInfo) bool { return c.IP != "" })
}

// Close stops the stages and the broker. Whatever is confirmed but not yet committed is counted at the next start.
func (n *Node) Close() {
	if n.Stages != nil {
		_ = n.Stages.Stop(stage.ErrBrokerStopping) // Their failures were logged as they came.
	}
	if n.Conn != nil {
		n.Conn.Close()
	}
	n.Broker.Close()
}
