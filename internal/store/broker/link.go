package broker

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// Grace is how long a process that is told to stop goes on sending.
	Grace = 3 * time.Second

	pingInterval = 3 * time.Second
	// silenceLimit is how long a broker that has received everything may say nothing.
	silenceLimit = 10 * time.Second
	// slowestLink is the rate that a link is assumed to have until it has shown more, in bytes a second.
	slowestLink = 16 << 10
)

// link tells a slow connection from a dead one, which the library's pings cannot: they queue behind
// large messages, and are then taken for lost. A link is dead when no byte has come for
// silenceLimit, beyond the time that the bytes sent to the broker may need.
type link struct {
	// stopping is closed when the process is to stop.
	stopping <-chan struct{}
	socket   atomic.Pointer[socket]
}

// newLink returns a link that does not hold up a process for long once ctx has ended.
func newLink(ctx context.Context) *link { return &link{stopping: ctx.Done()} }

// option replaces the library's pings and its time limit for a write.
func (l *link) option(options *nats.Options) error {
	options.CustomDialer, options.PingInterval, options.FlusherTimeout = l, 0, 0
	return nil
}

// Dial is called for each connection and reconnection.
func (l *link) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, nats.DefaultTimeout)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: conn}
	l.socket.Store(s)
	go s.watch(l.stopping)
	return s, nil
}

// ping gives the broker something to answer, and learns how much has reached it, until conn is closed.
func (l *link) ping(conn *nats.Conn) {
	for last := time.Now(); !conn.IsClosed(); last = time.Now() {
		time.Sleep(pingInterval)
		s := l.socket.Load()
		if sent := s.sent.Load(); conn.FlushTimeout(time.Hour) == nil {
			rate := float64(sent-s.arrived.Swap(sent)) / time.Since(last).Seconds()
			s.bestRate.Store(max(s.bestRate.Load(), int64(rate)))
		}
	}
}

// leave closes conn if, once the process is stopping, a ping cannot cross it in time.
// Whatever the process would still tidy up is then left to the next one.
func leave(conn *nats.Conn) {
	for !conn.IsClosed() {
		if errors.Is(conn.FlushTimeout(Grace+time.Second), nats.ErrTimeout) {
			conn.Close()
		}
		time.Sleep(time.Second)
	}
}

// socket is one TCP connection, with a count of what crosses it.
type socket struct {
	net.Conn
	// sent counts the bytes given to Write, and arrived those that the broker is known to have.
	sent, arrived atomic.Int64
	// bestRate is the most that has arrived in a second.
	bestRate               atomic.Int64
	heard, writing, closed atomic.Bool
}

func (s *socket) Read(data []byte) (int, error) {
	n, err := s.Conn.Read(data)
	s.heard.Store(true)
	return n, err
}

func (s *socket) Write(data []byte) (int, error) {
	s.sent.Add(int64(len(data)))
	s.writing.Store(true)
	defer s.writing.Store(false)
	return s.Conn.Write(data)
}

func (s *socket) Close() error {
	s.closed.Store(true)
	return s.Conn.Close()
}

// patience returns how long the broker may be silent. A link that slows to less than a quarter
// of its best may be closed once, and the next socket then assumes the slowest.
func (s *socket) patience() time.Duration {
	onTheWay, rate := s.sent.Load()-s.arrived.Load(), max(slowestLink, s.bestRate.Load()/4)
	return silenceLimit + time.Duration(onTheWay/rate)*time.Second
}

// watch closes the socket if it is dead, or if a write keeps the process from stopping: the library
// writes under a lock that even closing needs. It counts ticks, so a pause of this process is no silence.
func (s *socket) watch(stopping <-chan struct{}) {
	const tick = time.Second
	for silent, stopped := time.Duration(0), time.Duration(0); !s.closed.Load(); {
		time.Sleep(tick)
		if silent += tick; s.heard.Swap(false) {
			silent = 0
		}
		select {
		case <-stopping:
			stopped += tick
		default:
		}
		if silent >= s.patience() || stopped > Grace && s.writing.Load() {
			_ = s.Close() // The library reconnects.
		}
	}
}
