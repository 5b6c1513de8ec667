package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/schema"
)

// Attachment is a command's connection to a store. If another process holds the
// store it talks to that one; otherwise, or once that one has gone, it runs a node itself.
type Attachment struct {
	Conn *nats.Conn

	options Options
	mu      sync.Mutex
	holder  broker.Holder
	node    *Node
	closed  bool
	failure error // why the store cannot be opened
}

// Attach connects to the store in options.Dir.
func Attach(ctx context.Context, options Options) (*Attachment, error) {
	const (
		poll = 20 * time.Millisecond
		// holderWait is how long a holder may take to start or to stop.
		holderWait = time.Minute
		// fullWait is shorter, since on a full disk a holder cannot write down its address.
		fullWait = 5 * time.Second
	)
	options.Listen, options.Token = "127.0.0.1:0", rand.Text()
	a := &Attachment{options: options}
	for began := time.Now(); ; {
		err := a.connect()
		if err == nil {
			return a, nil
		}
		if time.Since(began) > fullWait && a.holder.Address == "" && broker.IsFull(options.Dir) {
			a.failure = schema.Errorf(schema.CodeDiskFull,
				"disk full: the process that holds the store %s had no room to write its address: free some space, or use --nats", options.Dir)
		}
		if a.failure != nil || time.Since(began) > holderWait || !stage.Sleep(ctx, poll) {
			a.Close()
			return nil, cmp.Or(a.failure, context.Cause(ctx),
				fmt.Errorf("process %d holds the store %s but does not answer (%w): stop it, or use --nats", a.holder.PID, options.Dir, err))
		}
	}
}

func (a *Attachment) connect() error {
	conn, err := nats.Connect("nats://store", broker.Lasting(a.options.Log), a.options.named(), nats.SkipHostLookup(),
		nats.SetCustomDialer(storeDialer{a}), nats.TokenHandler(func() string { return a.currentHolder().Token }))
	if err != nil {
		return err
	}
	if conn.ConnectedServerName() != a.currentHolder().Name {
		conn.Close()
		return errors.New("another broker has its address")
	}
	a.Conn = conn
	return nil
}

func (a *Attachment) currentHolder() broker.Holder {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.holder
}

// Holds reports whether this process runs the broker.
func (a *Attachment) Holds() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.node != nil
}

// storeDialer takes over the store if it is free. The client library calls it
// again on every reconnection, which is how a guest outlives its host.
type storeDialer struct{ *Attachment }

func (d storeDialer) Dial(network, _ string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, net.ErrClosed
	}
	if d.node == nil {
		var err error
		switch d.node, err = Start(d.options); {
		case err == nil:
			d.holder = d.node.Broker.Holder
		case errors.Is(err, broker.ErrHeld):
			d.holder, err = broker.ReadHolder(d.options.Dir)
		default:
			d.failure = err
		}
		if err != nil {
			return nil, err
		}
	}
	if d.node != nil {
		return d.node.Broker.InProcessConn()
	}
	return net.DialTimeout(network, d.holder.Address, nats.DefaultTimeout)
}

// Close disconnects. A holder first gives its guests a moment to finish, which spares them a takeover.
func (a *Attachment) Close() {
	const poll, guestWait = 10 * time.Millisecond, 2 * time.Second
	a.mu.Lock()
	a.closed = true
	node := a.node
	a.mu.Unlock()
	for began := time.Now(); node != nil && node.hasGuests() && time.Since(began) < guestWait; {
		time.Sleep(poll)
	}
	if a.Conn != nil {
		a.Conn.Close()
	}
	if node != nil {
		node.Close()
	}
}
