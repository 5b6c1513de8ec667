package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// Repair is what [Catalog.Repair] did, and what it could not bring back.
type Repair struct {
	schema.Header
	// Actions is empty if nothing was wrong.
	Actions   []string `json:"actions"`
	Documents uint64   `json:"documents"`
	// LostMessages counts the confirmed messages that the corpus lacks, and that no earlier repair reported.
	LostMessages uint64 `json:"lost_messages"`
	// LostTexts counts the documents that are still counted but have lost their text, and that no earlier repair reported.
	LostTexts uint64 `json:"lost_texts"`
	// MayHaveLostMore says that the record of what was confirmed is itself lost.
	MayHaveLostMore bool `json:"may_have_lost_more"`
}

func (r *Repair) did(format string, args ...any) {
	r.Actions = append(r.Actions, fmt.Sprintf(format, args...))
}

// ErrNoSettings means that a corpus has lost its settings, and has no spare of them.
var ErrNoSettings = errors.New("its settings are lost, with no copy")

// Repair rebuilds a corpus's catalog entry and its newest whole manifest from what remains, and acknowledges
// its gaps. If nothing remains of its settings it takes assumed, which may be nil. It can be repeated.
func (c *Catalog) Repair(ctx context.Context, name string, assumed *schema.Corpus) (*Repair, error) {
	r := new(Repair)
	// A stream that the broker could not open at its start may come back with its messages, so this is first.
	if _, err := c.entries.info(ctx, ""); errors.Is(err, jetstream.ErrStreamNotFound) {
		if err := cmp.Or(c.replicate(ctx, 1), c.entries.saveConfig(ctx)); err != nil {
			return nil, explain(err)
		}
		r.did("Made the catalog again.")
	}
	if err := c.entries.scrub(ctx, r); err != nil {
		return nil, err
	}
	found, err := c.repairedEntry(ctx, r, name, assumed)
	if err != nil {
		return nil, err
	}
	if err := c.replicate(ctx, found.Storage.Replicas); err != nil {
		return nil, explain(err)
	}
	corpus := c.corpus(found)
	if missing, err := corpus.Health.missingStreams(ctx); err != nil {
		return nil, err
	} else if len(missing) > 0 {
		if err := corpus.layout.provision(ctx, 0); err != nil {
			return nil, explain(err)
		}
		for _, name := range missing {
			if err := (&stream{js: c.js, name: name}).saveConfig(ctx); err != nil {
				return nil, err
			}
		}
		r.did("Made the lost streams again: %s.", strings.Join(missing, ", "))
	}
	for _, stream := range []*stream{corpus.state, corpus.segments.stream, corpus.terms.stream} {
		if err := stream.scrub(ctx, r); err != nil {
			return nil, err
		}
	}
	if err := corpus.Counts.repair(ctx, r); err != nil {
		return nil, err
	}
	if err := corpus.Monitors.rewind(ctx, r); err != nil {
		return nil, err
	}
	if len(r.Actions) > 0 {
		manifest, err := corpus.Counts.read(ctx)
		if err != nil {
			return nil, err
		}
		found.Corpus = manifest.Analysis.over(found.Corpus)
		found.Repairs++ // So that every worker forgets what it holds of the corpus.
		if err := c.write(ctx, &found, phaseReady); err != nil {
			return nil, err
		}
		corpus = c.corpus(found)
	}
	if _, err := corpus.Health.Guard(ctx); err != nil {
		return nil, err
	}
	return r, corpus.Counts.acknowledgeGaps(ctx, r)
}

// repairedEntry returns the entry that a corpus should have, with the revision that the catalog has now.
func (c *Catalog) repairedEntry(ctx context.Context, r *Repair, name string, assumed *schema.Corpus) (entry, error) {
	corpus, err := c.Open(ctx, name)
	if err == nil {
		err = corpus.Health.inspectEntry(ctx)
		if lost, isDamage := errors.AsType[*damage](corpus.Health.inspectStreams(ctx)); isDamage && lost.corpus != corpus {
			err = lost
		}
		if err == nil {
			return *corpus.entry.Load(), nil
		}
	}
	lost, isDamage := errors.AsType[*damage](err)
	if !isDamage {
		return entry{}, err
	}
	spare, _, err := readSpare[spareEntry](ctx, lost.corpus, spareOfEntry)
	found := spare.Entry
	switch {
	case err != nil:
		return entry{}, err
	case found.Version > schema.CorpusVersion:
		return entry{}, fmt.Errorf("corpus %q was %w", name, columnar.ErrTooNew)
	case found.Phase != "":
		r.did("Restored the settings from their copy.")
	case assumed == nil:
		return entry{}, fmt.Errorf("corpus %q is damaged: %w", name, ErrNoSettings)
	default:
		stored, err := lost.corpus.Counts.objects(ctx)
		if ignoreMissing(err) != nil {
			return entry{}, err
		}
		if found.Corpus = *assumed; len(stored) > 0 { // The objects know better than a flag that was left out.
			found.Counting.KeepText = slices.ContainsFunc(stored, isText)
		}
		found.Corpus = fenced(found.Corpus)
		found.Version, found.Incarnation = schema.CorpusVersion, lost.corpus.Settings().Incarnation
		r.did("Took the settings from the flags.")
	}
	found.revision = lost.corpus.entry.Load().revision
	return found, nil
}

// acknowledgeGaps lets verify pass a corpus that has lost messages, now that someone has been told.
func (c Counts) acknowledgeGaps(ctx context.Context, r *Repair) error {
	for {
		manifest, err := c.read(ctx)
		r.Header, r.Documents, r.LostMessages = c.corpus.Header(manifest.Tally.AsOf), manifest.Tally.Documents, manifest.unknownGaps()
		if err != nil || r.LostMessages == 0 {
			return err
		}
		manifest.KnownGaps = manifest.Tally.Gaps
		data, err := json.Marshal(manifest)
		if err != nil {
			return err
		}
		// A running aggregator fails its next commit, and takes over again from this manifest.
		if _, err := c.cell().swap(ctx, manifest.revision, data); !errors.Is(err, errConflict) {
			return err
		}
	}
}
