package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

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
	subjectMonitor   = "monitor"
	subjectApplied   = "applied"
	subjectCommitted = "committed"
)

// Corpus is one incarnation of a corpus. Every name that it writes to holds the
// incarnation, so a worker that outlives a drop cannot harm a successor.
type Corpus struct {
	Docs     Docs
	Batches  Batches
	Counts   Counts
	Models   Models
	Results  Results
	Rejected Rejected
	Health   Health
	Monitors Monitors
	// Logs holds the logs of events, by subject.
	Logs map[string]*Log

	catalog *Catalog
	js      jetstream.JetStream
	entry   atomic.Pointer[entry]
	layout  layout
	// inspected is the connection, counted from 1, on which the corpus was last found sound.
	inspected atomic.Uint64
	// claimed says that the corpus has been seen with a manifest.
	claimed      atomic.Bool
	lastManifest atomic.Pointer[decodedManifest]
	// followed is the newest analysis that the catalog is known to have.
	followed atomic.Uint64
	// state holds the manifest, the results, and the pointers to models.
	state *stream
	// Term parts are soon replaced. Among the segments, they would leave holes that the broker is slow to free.
	segments, terms *Bucket
}

func (c *Catalog) corpus(found entry) *Corpus {
	prefix := "FQ_" + found.Name + "_" + found.Incarnation + "_"
	named := func(role string) *stream { return &stream{js: c.js, name: prefix + role} }
	corpus := &Corpus{
		catalog: c, js: c.js, Logs: map[string]*Log{},
		state: named("STATE"), segments: newBucket(c.js, prefix+"SEGMENTS"), terms: newBucket(c.js, prefix+"TERMS"),
	}
	corpus.entry.Store(&found)
	corpus.Docs = Docs{corpus, named("DOCS"), &stream{js: c.js, name: prefix + "DOCS", direct: true}}
	corpus.Batches, corpus.Rejected = Batches{corpus, named("COUNTS")}, Rejected{corpus, named("REJECTED")}
	corpus.Counts, corpus.Models, corpus.Results = Counts{corpus}, Models{corpus, newBucket(c.js, prefix+"MODELS")}, Results{corpus, new(sync.Map)}
	corpus.Health, corpus.Monitors, corpus.layout = Health{corpus}, Monitors{corpus, named("STANDING")}, layout{corpus}
	for subject, maxBytes := range logBytes {
		corpus.Logs[subject] = newLog(corpus, named(strings.ToUpper(subject)), subject, maxBytes)
	}
	return corpus
}

// Settings returns the corpus's settings as last read.
func (c *Corpus) Settings() schema.Corpus { return c.entry.Load().Corpus }

// Refresh takes the settings of another handle on the same incarnation, if they are newer. A repair can set revisions back.
func (c *Corpus) Refresh(from *Corpus) {
	newer := from.entry.Load()
	for old := c.entry.Load(); old.revision < newer.revision || old.stored.Before(newer.stored); old = c.entry.Load() {
		c.entry.CompareAndSwap(old, newer)
	}
}

// SettingsStand reports whether the catalog is known to hold the very entry that this handle has. It is cheaper than opening the corpus again.
func (c *Corpus) SettingsStand(ctx context.Context) bool {
	message, err := c.catalog.cell(c.Name()).message(ctx)
	known := c.entry.Load()
	return err == nil && message.Sequence == known.revision && message.Time.Equal(known.stored)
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

func (c *Corpus) isCurrent(ctx context.Context) bool {
	found, err := c.catalog.read(ctx, c.Name())
	return err == nil && found.Incarnation == c.Settings().Incarnation && found.Phase != phaseDropping
}

// Config returns the corpus's settings, with the clock and the window that are in force.
func (c *Corpus) Config(ctx context.Context) (schema.Config, error) {
	manifest, err := c.Counts.Manifest(ctx)
	settings, tally := manifest.Analysis.over(c.Settings()), manifest.Tally
	return schema.Config{
		Header: c.Header(tally.AsOf), Settings: settings,
		Clock: cmp.Or(tally.Clock, settings.Counting.Clock), Window: tally.WindowInForce(settings.Counting),
	}, err
}

// checkCurrent fails if the catalog no longer has this incarnation.
func (c *Corpus) checkCurrent(ctx context.Context) error {
	found, err := c.catalog.read(ctx, c.Name())
	if err == nil && (found.Incarnation != c.Settings().Incarnation || found.Phase != phaseReady) {
		return schema.Errorf(schema.CodeNotFound, "corpus %q was dropped", c.Name())
	}
	return err
}

// orDropped replaces an error with its cause if that is the corpus's removal, or its damage.
func (c *Corpus) orDropped(ctx context.Context, err error) error {
	if ctx.Err() != nil || !c.Conn().IsConnected() || Permanent(err) {
		return err
	}
	cause := c.checkCurrent(ctx)
	switch {
	case cause != nil:
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		cause = c.Health.inspectStreams(ctx)
	case hasCode(err, codeMessageTooLarge):
		if cause = c.Health.recheck(ctx); cause == nil {
			return schema.Errorf(schema.CodeUnavailable, "corpus %q refused the message, as it does until a repair has ended: %v", c.Name(), err)
		}
	}
	if Permanent(cause) || schema.HasCode(cause, schema.CodeNotFound) {
		return cause
	}
	return err
}

// Generation changes when the corpus is made anew, repaired or reindexed. What a worker holds of an earlier one is of no use.
func (c *Corpus) Generation() string {
	return fmt.Sprint(c.Settings().Incarnation, ".", c.entry.Load().Repairs, ".", c.Settings().ReindexedAt)
}
