package broker

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// These run on synctest's clock, against a broker that never reads.
func TestASocketIsClosedOnlyWhenItIsDeadOrInTheWay(t *testing.T) {
	for name, tc := range map[string]struct {
		sent     int
		bestRate int64
		// trickle is how long the broker sends a byte every few seconds.
		trickle  time.Duration
		stopping bool
		closed   time.Duration
	}{
		"silence":                        {sent: 1, closed: silenceLimit},
		"a reply that is still arriving": {sent: 1, trickle: time.Minute, closed: time.Minute + silenceLimit},
		"a large message on a new link":  {sent: 100 * slowestLink, closed: silenceLimit + 100*time.Second},
		"a large message on a fast link": {sent: 100 * slowestLink, bestRate: 100 << 20, closed: silenceLimit},
		"a write when the process stops": {sent: 100 * slowestLink, stopping: true, closed: Grace},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				s, stopping, began := &socket{Conn: near}, make(chan struct{}), time.Now()
				if s.bestRate.Store(tc.bestRate); tc.stopping {
					close(stopping)
				}
				go s.watch(stopping)
				go func() { _, _ = io.Copy(io.Discard, s) }()
				go func() {
					for time.Since(began) < tc.trickle {
						time.Sleep(5 * time.Second)
						_, _ = far.Write([]byte{0})
					}
				}()
				_, _ = s.Write(make([]byte, tc.sent))
				if took := time.Since(began); took < tc.closed || took > tc.closed+time.Second {
					t.Errorf("it was closed after %s, and should be after %s", took, tc.closed)
				}
			})
		})
	}
}
