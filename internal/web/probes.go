// Package web is the HTTP side of a process: probes, the API and the dashboard.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fqstream/fqstream/internal/metrics"
)

// Probes returns the routes that every process has: /healthz while it runs,
// /readyz while conn gives a connected broker, and /metrics.
func Probes(conn func() *nats.Conn) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if conn := conn(); conn == nil || !conn.IsConnected() {
			http.Error(w, "not connected to the broker", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	return mux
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
