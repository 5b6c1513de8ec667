package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// Backlog is what a corpus has yet to count and score.
type Backlog struct {
	AsOf, Confirmed uint64
	// Bytes is the size of the docs stream, and Gaps the number of messages that it has ever lost.
	Bytes, Gaps uint64
	Lag         []schema.Lag
}

// Health reports on a corpus from the broker alone, so it needs no worker to be running.
type Health struct{ corpus *Corpus }

// Backlog returns how far each stage is behind.
func (h Health) Backlog(ctx context.Context) (Backlog, error) {
	manifest, err := h.corpus.Counts.Manifest(ctx)
	if err != nil {
		return Backlog{}, err
	}
	docs, err := h.corpus.Docs.stream.info(ctx, "")
	if err != nil {
		return Backlog{}, err
	}
	lag, err := h.lag(ctx, manifest, docs)
	return Backlog{AsOf: manifest.Tally.AsOf, Confirmed: docs.State.LastSeq, Bytes: docs.State.Bytes, Gaps: manifest.Tally.Gaps, Lag: lag}, err
}

// Status adds the workers, the models and the storage to the [Health.Backlog].
func (h Health) Status(ctx context.Context) (*schema.Status, error) {
	backlog, err := h.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	status := &schema.Status{Header: h.corpus.Header(backlog.AsOf), Confirmed: backlog.Confirmed, Lag: backlog.Lag}
	if status.Workers, err = h.workers(ctx); err != nil {
		return nil, err
	}
	if status.Models, err = h.modelAges(ctx); err != nil {
		return nil, err
	}
	if status.Sources, err = h.corpus.Sources().statuses(ctx); err != nil {
		return nil, err
	}
	if status.Monitors, err = h.corpus.Monitors.status(ctx); err != nil {
		return nil, err
	}
	status.Storage, err = h.storage(ctx)
	return status, err
}

func (h Health) workers(ctx context.Context) ([]schema.Worker, error) {
	workers, err := h.corpus.catalog.Workers(ctx)
	if err != nil {
		return nil, err
	}
	seated := map[string][]string{}
	for _, stage := range []string{schema.StageAggregate, schema.StageScore} {
		if seated[stage], err = h.corpus.Seated(ctx, stage); err != nil {
			return nil, err
		}
	}
	for i, worker := range workers {
		shares := worker.Stage == schema.StageAggregate || worker.Copies > 0
		workers[i].Standby = shares && !slices.Contains(seated[worker.Stage], worker.ID)
	}
	return workers, nil
}

func (h Health) lag(ctx context.Context, manifest Manifest, docs *jetstream.StreamInfo) ([]schema.Lag, error) {
	delivered, err := h.deliveredToIngest(ctx, manifest.Tally.AsOf, docs)
	if err != nil {
		return nil, err
	}
	ingest, err := h.streamLag(ctx, schema.StageIngest, delivered, docs)
	if err != nil {
		return nil, err
	}
	aggregate, err := h.streamLag(ctx, schema.StageAggregate, manifest.Tally.AsOf, docs)
	if err != nil {
		return nil, err
	}
	if h.corpus.Settings().Jobs[schema.JobTerms].Off {
		return []schema.Lag{ingest, aggregate}, nil
	}
	score, err := h.scoreLag(ctx, manifest, docs.TimeStamp)
	return []schema.Lag{ingest, aggregate, score}, err
}

// deliveredToIngest returns the last sequence that an ingest worker has taken, or that the aggregator has counted without one.
func (h Health) deliveredToIngest(ctx context.Context, asOf uint64, docs *jetstream.StreamInfo) (uint64, error) {
	if asOf >= docs.State.LastSeq {
		return asOf, nil
	}
	consumer, err := resend(ctx, h.corpus.Conn(), 0, func(ctx context.Context) (jetstream.Consumer, error) {
		return h.corpus.js.Consumer(ctx, h.corpus.Docs.stream.name, schema.StageIngest)
	})
	if err == nil {
		return max(consumer.CachedInfo().Delivered.Stream, asOf), nil
	}
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return asOf, nil
	}
	return 0, err
}

// streamLag measures a stage that has dealt with the docs stream through this sequence.
func (h Health) streamLag(ctx context.Context, stage string, through uint64, docs *jetstream.StreamInfo) (schema.Lag, error) {
	lag := schema.Lag{Stage: stage}
	if through >= docs.State.LastSeq {
		return lag, nil
	}
	lag.Messages = docs.State.LastSeq - through
	oldest, found, err := h.corpus.Docs.Message(ctx, max(through+1, docs.State.FirstSeq))
	if found { // Otherwise it has been committed since.
		lag.Seconds = secondsBetween(oldest.Arrival, docs.TimeStamp)
	}
	return lag, err
}

// scoreLag measures the terms job, the only one that follows every commit.
func (h Health) scoreLag(ctx context.Context, manifest Manifest, now time.Time) (schema.Lag, error) {
	lag := schema.Lag{Stage: schema.StageScore}
	result, err := h.corpus.Results.Last(ctx, schema.JobTerms)
	if err != nil || result.AsOf >= manifest.Tally.AsOf {
		return lag, err
	}
	lag.Messages = manifest.Tally.AsOf - result.AsOf
	// Each difference is taken on one clock, the writer's or the broker's.
	lag.Seconds = secondsBetween(manifest.stored.Add(-manifest.History.since(result.AsOf)), now)
	return lag, nil
}

func secondsBetween(from, to time.Time) float64 {
	return float64(max(to.Sub(from), 0).Milliseconds()) / 1000
}

func (h Health) modelAges(ctx context.Context) ([]schema.ModelStatus, error) {
	prefix := h.corpus.subject(subjectModel) + "."
	subjects, err := h.corpus.state.subjects(ctx, prefix+"*")
	if err != nil {
		return nil, err
	}
	var models []schema.ModelStatus
	for _, subject := range subjects {
		kind := strings.TrimPrefix(subject, prefix)
		model, err := h.corpus.Models.Latest(ctx, kind)
		if err != nil {
			return nil, err
		}
		if model.Object != "" {
			models = append(models, schema.ModelStatus{
				Kind: kind, ModelAsOf: model.AsOf, Fitted: model.Fitted, AgeSeconds: secondsBetween(model.Fitted, time.Now()),
			})
		}
	}
	return models, nil
}

func (h Health) storage(ctx context.Context) (schema.StorageStatus, error) {
	storage := schema.StorageStatus{Storage: h.corpus.Settings().Storage}
	c := h.corpus
	totals := map[*stream]*uint64{
		c.Docs.stream: &storage.WaitingBytes, c.Models.bucket.stream: &storage.ModelsBytes,
		c.segments.stream: &storage.CountsBytes, c.terms.stream: &storage.CountsBytes,
		c.state: &storage.ResultsBytes, c.Rejected.stream: &storage.ResultsBytes,
	}
	for _, log := range c.Logs {
		totals[log.stream] = &storage.ResultsBytes
	}
	for stream, total := range totals {
		info, err := stream.info(ctx, "")
		if errors.Is(err, jetstream.ErrStreamNotFound) && c.layout.optional(stream.name) {
			continue
		}
		if err != nil {
			return schema.StorageStatus{}, err
		}
		*total += info.State.Bytes
	}
	manifest, err := c.Counts.Manifest(ctx)
	for _, entry := range manifest.Texts {
		storage.TextBytes += uint64(entry.Bytes)
	}
	storage.CountsBytes -= min(storage.TextBytes, storage.CountsBytes) // They share a stream.
	return storage, err
}
