//go:build slow && linux

package faults

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// link forwards a loopback port to a server. While it is cut it behaves as a
// broken network does: nothing arrives, nothing is closed, and what was sent may still come later.
type link struct {
	listener net.Listener
	// target is nil while the server is down.
	target atomic.Pointer[string]
	// open is write-locked while the link is cut.
	open sync.RWMutex
}

func newLink(t *testing.T) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.forward(conn)
		}
	}()
	return l
}

func (l *link) address() string { return l.listener.Addr().String() }
func (l *link) cut()            { l.open.Lock() }
func (l *link) heal()           { l.open.Unlock() }

func (l *link) awaitOpen() {
	l.open.RLock()
	defer l.open.RUnlock()
}

func (l *link) forward(near net.Conn) {
	defer func() { _ = near.Close() }()
	l.awaitOpen()
	target := l.target.Load()
	if target == nil {
		return
	}
	far, err := net.Dial("tcp", *target)
	if err != nil {
		return
	}
	go l.pump(near, far)
	l.pump(far, near)
}

func (l *link) pump(to, from net.Conn) {
	defer func() { _ = to.Close() }()
	for buffer := make([]byte, 32<<10); ; {
		size, readErr := from.Read(buffer)
		l.awaitOpen()
		if _, err := to.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}
