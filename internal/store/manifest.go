package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// Manifest names the objects that make up a corpus's counts. With the docs
// stream after Tally.AsOf, it is the whole truth about the corpus.
type Manifest struct {
	Version int `json:"version"`
	// Features lists what a reader must understand beyond the version.
	Features []string `json:"features"`
	// Epoch rises when a writer takes over, and Writer is that writer's token.
	Epoch  uint64 `json:"epoch"`
	Writer string `json:"writer"`
	// Commit counts the commits of all writers.
	Commit    uint64       `json:"commit"`
	Tally     counts.Tally `json:"tally"`
	TermParts []string     `json:"term_parts"`
	Segments  []string     `json:"segments"`
	// Described has an entry for each of the segments, by name. The first release writes none.
	Described map[string]counts.SegmentEntry `json:"described,omitempty"`
	Texts     counts.TextIndex               `json:"texts,omitempty"`
	History   History                        `json:"history,omitempty"`
	// KnownGaps is how many of the tally's gaps a repair has reported.
	KnownGaps uint64 `json:"known_gaps,omitzero"`
	// KnownTextLoss is the row before which a repair has reported any texts that are missing.
	KnownTextLoss uint64 `json:"known_text_loss,omitzero"`
	// RemovedSince is when the oldest removal that no compaction has followed was committed, in milliseconds since 1970.
	RemovedSince int64 `json:"removed_since,omitzero"`
	// Compacting and Compacted are the sequences of the requests for the compaction under way, and the last that ended.
	Compacting uint64 `json:"compacting,omitzero"`
	Compacted  uint64 `json:"compacted,omitzero"`
	// Analysis is nil until the corpus is first reindexed. From then on it overrules the catalog's entry.
	Analysis   *Analysis   `json:"analysis,omitzero"`
	Reindexing *Reindexing `json:"reindexing,omitzero"`

	revision uint64
	stored   time.Time // by the broker's clock
}

// Counts is what a corpus has committed: a manifest, and the segments, term parts and texts that it names.
type Counts struct{ corpus *Corpus }

func (c Counts) cell() cell { return cell{c.corpus.state, c.corpus.subject(subjectManifest)} }

// Manifest reads the last committed manifest, which is empty before the first commit. It never takes a lost one for that.
// Its callers share its lists and maps, and must not change them.
func (c Counts) Manifest(ctx context.Context) (Manifest, error) {
	if err := c.corpus.Health.Check(ctx); err != nil {
		return Manifest{}, err
	}
	claimed := c.corpus.claimed.Load()
	manifest, err := c.readShared(ctx)
	if err == nil && manifest.revision != 0 {
		c.corpus.claimed.Store(true)
		// Every process that follows a corpus comes here, so removed text leaves each one's cache.
		c.corpus.cache().Sweep(manifest.revision, manifest.kept)
		_ = c.corpus.followAnalysis(ctx, manifest) // The next reader tries again, and meanwhile nothing uses the wrong analyzer.
	} else if err == nil && claimed || errors.Is(err, jetstream.ErrStreamNotFound) {
		err = cmp.Or(c.corpus.Health.inspect(ctx), err)
	}
	return manifest, err
}

// read returns the stored manifest, whatever else the store says. One that cannot be read still has its revision.
func (c Counts) read(ctx context.Context) (Manifest, error) {
	message, err := c.cell().message(ctx)
	if err != nil {
		return Manifest{}, err
	}
	return c.decode(message)
}

// decodedManifest is a manifest with the bytes that it came from.
type decodedManifest struct {
	Manifest
	data []byte
}

// readShared is [Counts.read], but decodes each manifest once. Every query and job reads it, and it grows with the corpus.
func (c Counts) readShared(ctx context.Context) (Manifest, error) {
	message, err := c.cell().message(ctx)
	if err != nil {
		return Manifest{}, err
	}
	if last := c.corpus.lastManifest.Load(); last != nil && last.revision == message.Sequence && bytes.Equal(last.data, message.Data) {
		return last.Manifest, nil
	}
	manifest, err := c.decode(message)
	if err == nil {
		c.corpus.lastManifest.Store(&decodedManifest{manifest, message.Data})
	}
	return manifest, err
}

func (c Counts) decode(message jetstream.RawStreamMsg) (Manifest, error) {
	if message.Sequence == 0 {
		return Manifest{}, nil
	}
	manifest := Manifest{revision: message.Sequence, stored: message.Time}
	if err := DecodeVersioned(message.Data, schema.ManifestVersion, &manifest); errors.Is(err, columnar.ErrDamaged) {
		return Manifest{revision: message.Sequence}, c.corpus.damaged("its manifest cannot be read")
	} else if err != nil {
		return Manifest{}, fmt.Errorf("the manifest of corpus %q: %w", c.corpus.Name(), err)
	}
	if len(manifest.Features) > 0 {
		return Manifest{}, fmt.Errorf("corpus %q needs the feature %q, and was %w", c.corpus.Name(), manifest.Features[0], columnar.ErrTooNew)
	}
	return manifest, nil
}

// Commits returns a channel that is signalled after most commits, until stop is
// called. The signal can be lost, so a reader must also poll.
func (c Counts) Commits() (committed <-chan struct{}, stop func(), err error) {
	signal := make(chan struct{}, 1)
	stop, err = subscribe(c.corpus.Conn(), c.corpus.subject(subjectCommitted), func([]byte) {
		select {
		case signal <- struct{}{}:
		default:
		}
	})
	return signal, stop, err
}

// StallLimit is how long a caller waits while a corpus commits nothing.
const StallLimit = 30 * time.Second

// WaitFor returns the first manifest that includes this sequence. It waits
// through any backlog, for as long as commits keep coming.
func (c Counts) WaitFor(ctx context.Context, seq uint64) (Manifest, error) {
	const poll = 250 * time.Millisecond
	committed, stop, err := c.Commits()
	if err != nil {
		return Manifest{}, err
	}
	defer stop()
	disk := diskWatch{conn: c.corpus.Conn()}
	for asOf, since := uint64(0), time.Now(); ; {
		manifest, err := c.Manifest(ctx)
		switch {
		case err != nil:
			return Manifest{}, c.corpus.orDropped(ctx, err)
		case manifest.Tally.AsOf >= seq:
			return manifest, nil
		case manifest.Tally.AsOf > asOf:
			asOf, since = manifest.Tally.AsOf, time.Now()
		case disk.stopsCommits(ctx, since):
			return Manifest{}, disk.explain(c.corpus.Name(), asOf, seq)
		case time.Since(since) > StallLimit:
			return Manifest{}, schema.Errorf(schema.CodeStalled,
				"corpus %q has stayed at message %d of %d for %s: check that an aggregator is running; confirmed documents are kept",
				c.corpus.Name(), asOf, seq, StallLimit)
		}
		select {
		case <-ctx.Done():
			return Manifest{}, context.Cause(ctx)
		case <-committed:
		case <-time.After(poll):
			if err := c.corpus.Health.recheck(ctx); Permanent(err) {
				return Manifest{}, err
			}
		}
	}
}

// bucketOf returns where the object of this name is kept. Texts are among the segments, which live about as long.
func (c Counts) bucketOf(name string) *Bucket {
	if strings.HasSuffix(name, "."+kindTerms) {
		return c.corpus.terms
	}
	return c.corpus.segments
}

// kept returns the names of the manifest's objects, and of those that a re-analysis has made so far.
func (m Manifest) kept() []string {
	if m.Reindexing == nil {
		return m.Objects()
	}
	return append(m.Objects(), m.Reindexing.Segments...)
}

// Busy reports whether a writer has work under way, which a successor gives up by taking over.
func (m Manifest) Busy() bool {
	return m.Compacting != 0 || m.Reindexing != nil && m.Reindexing.Failure == ""
}

func (m Manifest) unknownGaps() uint64 { return m.Tally.Gaps - min(m.KnownGaps, m.Tally.Gaps) }

// objects lists the stored segments, texts and term parts, in the order of their writing.
func (c Counts) objects(ctx context.Context) ([]string, error) {
	segments, segmentsErr := c.corpus.segments.names(ctx)
	termParts, err := c.corpus.terms.names(ctx)
	names := slices.DeleteFunc(slices.Concat(segments, termParts), func(name string) bool {
		epoch, _ := objectNumber(name)
		return epoch == 0
	})
	slices.SortFunc(names, byWriting)
	return names, cmp.Or(segmentsErr, err)
}

// replaced reports whether the current manifest does without an object. If that is missing, it is no damage.
func (c Counts) replaced(ctx context.Context, name string) bool {
	current, err := c.read(ctx)
	return err == nil && name != "" && !slices.Contains(current.Objects(), name)
}

func objectName(epoch uint64, number int, kind string) string {
	return fmt.Sprintf("%d-%d.%s", epoch, number, kind)
}

// objectNumber reads an object's name: its writer's epoch, and its place among that writer's. Both are 0 in a name that is not ours.
func objectNumber(name string) (epoch, number uint64) {
	if _, err := fmt.Sscanf(name, "%d-%d.", &epoch, &number); err != nil {
		return 0, 0
	}
	return epoch, number
}

func byWriting(a, b string) int {
	epochA, numberA := objectNumber(a)
	epochB, numberB := objectNumber(b)
	return cmp.Or(cmp.Compare(epochA, epochB), cmp.Compare(numberA, numberB))
}

// predates reports whether an object was written after all of the manifest's.
func (m Manifest) predates(object string) bool {
	return !slices.ContainsFunc(m.kept(), func(name string) bool { return byWriting(name, object) >= 0 })
}
