// Package metrics holds what a process reports to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Registry holds every metric of the process.
var Registry = func() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}()

// The metrics. The first label of each is the corpus.
var (
	Ingested = counter("ingested_messages_total", "Messages that ingest workers analyzed.")
	Rescues  = counter("rescued_messages_total", "Messages whose batch never came, which the aggregator analyzed itself.")
	Commits  = counter("commits_total", "Manifests that the aggregator committed.")
	Results  = counter("results_total", "Results that scorers published.", "job")
	Queries  = counter("queries_total", "Queries that scorers answered.", "command", "code")
	Restarts = counter("restarts_total", "Times that a stage failed and began again.", "stage")
	Panics   = counter("panics_total", "Panics that were caught in a stage, a job or a query.", "work")
	AsOf     = promauto.With(Registry).NewGaugeVec(
		prometheus.GaugeOpts{Namespace: "fqstream", Name: "as_of", Help: "The stream sequence of the aggregator's last commit."},
		[]string{"corpus"})

	WebhookPosts   = counter("webhook_posts_total", "Posts to webhooks, which were delivered or failed.", "outcome")
	WebhookLost    = counter("webhook_lost_total", "Events that their log dropped before a webhook had delivered them.")
	WebhookBacklog = promauto.With(Registry).NewGaugeVec(
		prometheus.GaugeOpts{Namespace: "fqstream", Name: "webhook_backlog", Help: "Events that wait to be posted to a monitor's webhook."},
		[]string{"corpus", "monitor"})
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(Registry).NewCounterVec(
		prometheus.CounterOpts{Namespace: "fqstream", Name: name, Help: help}, append([]string{"corpus"}, labels...))
}
