package embedded

import (
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store/broker"
)

// Options describe an embedded broker and the stages that run on it.
type Options struct {
	broker.Options
	// Brief marks a short command, which runs background jobs only while another process is connected.
	Brief bool
	// Broken is stage.Env.Broken.
	Broken func(corpus string, err error)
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
	if n.Conn, err = nats.Connect(n.Broker.Address, nats.InProcessServer(n.Broker), nats.Token(n.Broker.Token), broker.Lasting(options.Log)); err != nil {
		return err
	}
	env, err := stage.NewEnv(n.Conn, options.Log)
	if err != nil {
		return err
	}
	if env.Broken = options.Broken; options.Brief {
		env.Unattended = func() bool { return !n.hasGuests() }
	}
	n.Stages, err = StartStages(env)
	return err
}

// hasGuests reports whether anything but the stages and the command that started them is connected.
func (n *Node) hasGuests() bool { return n.Broker.Clients() > 2 }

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
