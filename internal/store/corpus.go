package store

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// Subjects under fq.<corpus>. that only workers use.
const (
	subjectControl   = "control"
	subjectCounts    = "counts"
	subjectManifest  = "manifest"
	subjectCursor    = "cursor"
	subjectStart     = "start"
	subjectModel     = "model"
	subjectApplied   = "applied"
	subjectCommitted = "committed"
)

const (
	countsBytes      = 32 << 20
	rejectedBytes    = 16 << 20
	predictionsBytes = 128 << 20
	alertsBytes      = 16 << 20
)

// Corpus is one incarnation of a corpus. Every name that it writes to holds the
// incarnation, so a worker that outlives a drop cannot harm a successor.
type Corpus struct {
	catalog *Catalog
	js      jetstream.JetStream
	entry   atomic.Pointer[entry]

	docs, counts, state, rejected *stream
	// Term parts are soon replaced. Among the segments, they would leave holes that the broker is slow to free.
	segments, terms, models *Bucket

	// Predictions and Alerts hold the events on the subjects of those names.
	Predictions, Alerts *Log
}

func (c *Catalog) corpus(found entry) *Corpus {
	prefix := "FQ_" + found.Name + "_" + found.Incarnation + "_"
	named := func(role string) *stream { return &stream{js: c.js, name: prefix + role} }
	corpus := &Corpus{
		catalog: c, js: c.js,
		docs: named("DOCS"), counts: named("COUNTS"), state: named("STATE"), rejected: named("REJECTED"),
		segments: newBucket(c.js, prefix+"SEGMENTS"), terms: newBucket(c.js, prefix+"TERMS"), models: newBucket(c.js, prefix+"MODELS"),
	}
	corpus.entry.Store(&found)
	corpus.Predictions = corpus.newLog(named("PREDICTIONS"), schema.SubjectPredictions, predictionsBytes)
	corpus.Alerts = corpus.newLog(named("ALERTS"), schema.SubjectAlerts, alertsBytes)
	return corpus
}

// Settings returns the corpus's settings as last read.
func (c *Corpus) Settings() schema.Corpus { return c.entry.Load().Corpus }

// Refresh takes the settings of another handle on the same incarnation, if they are newer.
func (c *Corpus) Refresh(from *Corpus) {
	newer := from.entry.Load()
	for old := c.entry.Load(); old.revision < newer.revision; old = c.entry.Load() {
		c.entry.CompareAndSwap(old, newer)
	}
}

// Name returns the corpus's name.
func (c *Corpus) Name() string { return c.entry.Load().Name }

// Conn returns the connection to the broker.
func (c *Corpus) Conn() *nats.Conn { return c.js.Conn() }

// Header returns the header of a result as of this stream sequence.
func (c *Corpus) Header(asOf uint64) schema.Header {
	return schema.Header{Version: schema.MessageVersion, Corpus: c.Name(), Incarnation: c.Settings().Incarnation, AsOf: asOf}
}

// MessageBytes returns the size of the largest body that the broker takes, leaving room for headers.
func (c *Corpus) MessageBytes() int { return int(c.Conn().MaxPayload()) - headerBytes }

const headerBytes = 512

func (c *Corpus) subject(parts ...string) string { return schema.Subject(c.Name(), parts...) }

func (c *Corpus) streamNames() []string {
	return []string{
		c.docs.name, c.counts.name, c.state.name, c.rejected.name, c.Predictions.stream.name, c.Alerts.stream.name,
		c.segments.stream.name, c.terms.stream.name, c.models.stream.name,
	}
}

func (c *Corpus) docsConfig() jetstream.StreamConfig {
	storage := c.Settings().Storage
	return jetstream.StreamConfig{
		Name: c.docs.name, Subjects: []string{c.subject(schema.SubjectDocs), c.subject(subjectControl)},
		MaxBytes: storage.MaxBytes, Discard: jetstream.DiscardNew, Replicas: storage.Replicas,
	}
}

func (c *Corpus) countsConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: c.counts.name, Subjects: []string{c.subject(subjectCounts)},
		Storage: jetstream.MemoryStorage, MaxBytes: countsBytes, Replicas: c.Settings().Storage.Replicas,
	}
}

func (c *Corpus) stateConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: c.state.name,
		Subjects: []string{
			c.subject(subjectManifest), c.subject(schema.SubjectLatest, "*"), c.subject(subjectStart, "*"), c.subject(subjectModel, "*"),
		},
		MaxMsgsPerSubject: 1, Replicas: c.Settings().Storage.Replicas,
		RePublish: &jetstream.RePublish{Source: c.subject(schema.SubjectLatest, ">"), Destination: c.subject(schema.SubjectScores, ">")},
	}
}

func (c *Corpus) rejectedConfig() jetstream.StreamConfig {
	return unsynced(jetstream.StreamConfig{
		Name: c.rejected.name, Subjects: []string{c.subject(schema.SubjectRejected)},
		MaxBytes: rejectedBytes, Replicas: c.Settings().Storage.Replicas, Duplicates: 30 * time.Second,
	})
}

// bucketOf returns where the segment or term part of this name is kept.
func (c *Corpus) bucketOf(name string) *Bucket {
	if strings.HasSuffix(name, "."+kindTerms) {
		return c.terms
	}
	return c.segments
}

func (c *Corpus) provisionBuckets(ctx context.Context) error {
	for _, bucket := range []*Bucket{c.segments, c.terms, c.models} {
		if err := bucket.provision(ctx, c.Settings().Storage.Replicas); err != nil {
			return err
		}
	}
	return nil
}

// provision makes the corpus's streams, with the first message to come after asOf. It can be repeated.
func (c *Corpus) provision(ctx context.Context, asOf uint64) error {
	replicas, docs := c.Settings().Storage.Replicas, c.docsConfig()
	if asOf > 0 {
		docs.FirstSeq = asOf + 1
	}
	if err := c.provisionBuckets(ctx); err != nil {
		return err
	}
	for _, config := range []jetstream.StreamConfig{
		c.countsConfig(), c.stateConfig(), c.rejectedConfig(), c.Predictions.config(replicas), c.Alerts.config(replicas), docs,
	} {
		if err := c.createStream(ctx, config); err != nil {
			return err
		}
	}
	return nil
}

func (c *Corpus) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := c.js.CreateStream(ctx, config)
	if hasCode(err, codeSubjectsOverlap) && c.removeLeftover(ctx, config.Subjects[0]) {
		_, err = c.js.CreateStream(ctx, config)
	}
	return err
}

// removeLeftover deletes a stream that a slow worker made again after its corpus was dropped.
func (c *Corpus) removeLeftover(ctx context.Context, subject string) bool {
	name, err := c.js.StreamNameBySubject(ctx, subject)
	if err != nil || !strings.HasPrefix(name, "FQ_"+c.Name()+"_") || !c.isCurrent(ctx) {
		return false
	}
	return c.js.DeleteStream(ctx, name) == nil
}

func (c *Corpus) isCurrent(ctx context.Context) bool {
	found, err := c.catalog.read(ctx, c.Name())
	return err == nil && found.Incarnation == c.Settings().Incarnation && found.Phase != phaseDropping
}

// resize applies the storage settings to the streams.
func (c *Corpus) resize(ctx context.Context) error {
	storage := c.Settings().Storage
	if err := c.catalog.replicate(ctx, storage.Replicas); err != nil {
		return err
	}
	for _, name := range c.streamNames() {
		info, err := (&stream{js: c.js, name: name}).info(ctx, "")
		if errors.Is(err, jetstream.ErrStreamNotFound) && name == c.counts.name {
			continue
		}
		if err != nil {
			return err
		}
		config := info.Config
		if config.PersistMode == jetstream.AsyncPersistMode {
			continue // The broker can neither replicate such a stream nor change its mode.
		}
		if config.Replicas = storage.Replicas; name == c.docs.name {
			// The broker would meet a lower limit by deleting confirmed messages.
			if storage.MaxBytes < config.MaxBytes && info.State.Msgs > 0 {
				return errors.New("documents are waiting to be counted: pause the producers, then lower --max-bytes")
			}
			config.MaxBytes = storage.MaxBytes
		}
		if _, err := c.js.UpdateStream(ctx, config); err != nil {
			return err
		}
	}
	return nil
}
