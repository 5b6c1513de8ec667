package stage

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var (
	brokerUp     = gauge("broker_up", "1 if JetStream answered this scrape's questions.")
	lagSeconds   = gauge("lag_seconds", "How long the oldest message has waited for a stage.", "corpus", "stage")
	lagMessages  = gauge("lag_messages", "Messages that wait for a stage.", "corpus", "stage")
	waitingBytes = gauge("waiting_bytes", "Bytes that are confirmed but not yet committed.", "corpus")
	maxBytes     = gauge("max_bytes", "The waiting bytes at which producers are refused.", "corpus")
	gapMessages  = gauge("gap_messages", "Messages that were removed from the stream before they were counted.", "corpus")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("fqstream_"+name, help, labels, nil)
}

// lagCollector asks the broker at each scrape, so a stage's lag is still reported when that stage is dead.
type lagCollector struct{ catalog *store.Catalog }

func (lagCollector) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{brokerUp, lagSeconds, lagMessages, waitingBytes, maxBytes, gapMessages} {
		out <- metric
	}
}

func (c lagCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second) // Half of Prometheus's usual patience.
	defer cancel()
	report := func(metric *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
	}
	names, err := c.catalog.Names(ctx)
	for _, name := range names {
		corpus, corpusErr := c.catalog.Open(ctx, name)
		var backlog store.Backlog
		if corpusErr == nil {
			backlog, corpusErr = corpus.Health.Backlog(ctx)
		}
		if corpusErr != nil {
			if !schema.HasCode(corpusErr, schema.CodeNotFound) && !store.Permanent(corpusErr) {
				err = corpusErr
			}
			continue
		}
		for _, lag := range backlog.Lag {
			report(lagSeconds, lag.Seconds, name, lag.Stage)
			report(lagMessages, float64(lag.Messages), name, lag.Stage)
		}
		report(waitingBytes, float64(backlog.Bytes), name)
		report(maxBytes, float64(corpus.Settings().Storage.MaxBytes), name)
		report(gapMessages, float64(backlog.Gaps), name)
	}
	report(brokerUp, map[bool]float64{true: 1}[err == nil])
}
