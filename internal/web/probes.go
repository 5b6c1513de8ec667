// Package web is the HTTP side of a process: probes, the API and the dashboard.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Probes returns the routes that every process has: /healthz while it runs,
// /readyz while conn gives a connected broker with room on its disk, and /metrics. domain is that of JetStream.
func Probes(domain string, conn func() *nats.Conn) *http.ServeMux {
	mux, disk := http.NewServeMux(), &diskProbe{conn: conn, domain: domain}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if conn := conn(); conn == nil || !conn.IsConnected() {
			http.Error(w, "not connected to the broker", http.StatusServiceUnavailable)
			return
		}
		if err := disk.check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	own := prometheus.NewRegistry()
	own.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Namespace: "fqstream", Name: "disk_full", Help: "1 if the broker refuses writes because its disk is, or was, full."}, disk.gauge))
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, own}, promhttp.HandlerOpts{}))
	return mux
}

// diskProbe asks the broker about its disk. It keeps the answer for a moment, since anyone may call /readyz.
type diskProbe struct {
	conn   func() *nats.Conn
	domain string

	mu    sync.Mutex
	asked time.Time
	err   error
}

func (p *diskProbe) check() error {
	// patience is short of the second that an orchestrator usually gives a probe.
	const keep, patience = time.Second, 800 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn := p.conn(); conn != nil && conn.IsConnected() && time.Since(p.asked) > keep {
		ctx, cancel := context.WithTimeout(store.WithDomain(context.Background(), p.domain), patience)
		defer cancel()
		// A broker that is too busy to answer has not said that anything changed.
		if err := store.CheckDisk(ctx, conn); err != nil || ctx.Err() == nil {
			p.err = err
		}
		p.asked = time.Now()
	}
	return p.err
}

func (p *diskProbe) gauge() float64 {
	if schema.HasCode(p.check(), schema.CodeDiskFull) {
		return 1
	}
	return 0
}

// Listen opens the address that --http names.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve HTTP: %w; choose another address with --http", err)
	}
	return listener, nil
}

// Serve answers requests until ctx ends, and then gives open ones a moment to finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTime, ReadTimeout: DefaultLimits.BodyTime, MaxHeaderBytes: headerBytes, IdleTimeout: idleTime,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	_ = server.Shutdown(draining) // Close cuts off whatever is left.
	return server.Close()
}
