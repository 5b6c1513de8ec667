package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

const (
	catalogPrefix  = "fq._corpora."
	catalogChanged = "fq._changed"
)

// Conn returns the connection to the broker.
func (c *Catalog) Conn() *nats.Conn { return c.js.Conn() }

// A corpus is several streams, which cannot be made or removed at once. Its entry
// says which of these is under way, so that whoever comes next can finish it.
const (
	phaseCreating  = "creating"
	phaseRestoring = "restoring"
	phaseReady     = "ready"
	phaseDropping  = "dropping"
)

type entry struct {
	schema.Corpus
	Phase string `json:"phase"`
	// Repairs counts the times that [Catalog.Repair] or a reindex has changed the corpus.
	Repairs  int `json:"repairs,omitzero"`
	revision uint64
	stored   time.Time // by the broker's clock
}

func (c *Catalog) cell(name string) cell { return cell{c.entries, catalogPrefix + name} }

// read returns a corpus's entry, which has no phase if there is none. It never takes a lost one for that.
func (c *Catalog) read(ctx context.Context, name string) (entry, error) {
	if err := schema.CheckCorpusName(name); err != nil {
		return entry{}, err
	}
	for {
		message, err := c.cell(name).message(ctx)
		if ignoreMissing(err) != nil {
			return entry{}, explain(err)
		}
		revision := message.Sequence
		found := entry{revision: revision, stored: message.Time}
		var unreadable error
		if revision != 0 {
			if err := DecodeVersioned(message.Data, schema.CorpusVersion, &found); err != nil {
				found, unreadable = entry{revision: revision}, fmt.Errorf("the settings of corpus %q: %w", name, err)
			}
			found.Corpus = c.withDefaults(found.Corpus)
		}
		if found.Phase == phaseReady || errors.Is(unreadable, columnar.ErrTooNew) {
			return found, unreadable
		}
		orphan, err := c.orphan(ctx, name, found)
		if err != nil || orphan == nil {
			return found, cmp.Or(explain(err), unreadable)
		}
		// It may have been made just after the entry was read.
		if _, now, err := c.cell(name).read(ctx); ignoreMissing(err) != nil || now == revision {
			return entry{}, cmp.Or(ignoreMissing(err), error(orphan.damaged(entryLost)))
		}
	}
}

// DecodeVersioned reads stored JSON. It checks the version first, since a later one may have another shape.
func DecodeVersioned[T any](data []byte, newest int, into *T) error {
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &head) == nil && head.Version > newest {
		return fmt.Errorf("format version %d was %w", head.Version, columnar.ErrTooNew)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%w: %w", columnar.ErrDamaged, err)
	}
	return nil
}

func (c *Catalog) write(ctx context.Context, e *entry, phase string) error {
	e.Phase = phase
	marked := *e
	marked.Corpus = withTextMark(e.Corpus)
	data, err := json.Marshal(marked, json.Deterministic(true))
	if err != nil {
		return err
	}
	revision, err := c.cell(e.Name).swap(ctx, e.revision, data)
	if err != nil {
		return err
	}
	if e.revision = revision; phase == phaseReady {
		_ = c.corpus(*e).copyEntry(ctx) // The change is made. An aggregator makes up for a failure here.
	}
	return c.Conn().Publish(catalogChanged, nil)
}

// Open returns an existing corpus.
func (c *Catalog) Open(ctx context.Context, name string) (*Corpus, error) {
	found, err := c.readReady(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.corpus(found), nil
}

func (c *Catalog) readReady(ctx context.Context, name string) (entry, error) {
	found, err := c.read(ctx, name)
	if err == nil && found.Phase != phaseReady {
		err = c.notFound(ctx, name)
	}
	return found, err
}

func (c *Catalog) notFound(ctx context.Context, name string) error {
	const shown = 10
	names, err := c.Names(ctx)
	names = slices.DeleteFunc(names, func(other string) bool { return other == name })
	if err != nil || len(names) == 0 {
		return schema.Errorf(schema.CodeNotFound, "there is no corpus %q: make it with `fqstream create`", name)
	}
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	return schema.Errorf(schema.CodeNotFound, "there is no corpus %q: choose one of %s with --corpus, or make it with `fqstream create`",
		name, strings.Join(names, ", "))
}

// Names lists the corpora, including any that are being made or removed, or that have lost their entry.
func (c *Catalog) Names(ctx context.Context) ([]string, error) {
	names, err := c.entries.subjects(ctx, catalogPrefix+"*")
	if ignoreMissing(err) != nil {
		return nil, explain(err)
	}
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], catalogPrefix)
	}
	incarnations, err := c.incarnations(ctx)
	for name := range incarnations {
		if !slices.Contains(names, name) {
			if _, err := c.read(ctx, name); Permanent(err) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names, explain(err)
}

// Revision changes whenever a corpus is made, changed or removed.
func (c *Catalog) Revision(ctx context.Context) (string, error) {
	info, err := c.entries.info(ctx, "")
	if err != nil {
		return "none", explain(ignoreMissing(err))
	}
	return fmt.Sprint(info.Created.UnixNano(), info.State.LastSeq, info.State.LastTime.UnixNano(), info.State.Msgs), nil
}

// OnChange calls changed soon after most changes of the catalog, until stop is called.
func (c *Catalog) OnChange(changed func()) (stop func(), err error) {
	return subscribe(c.Conn(), catalogChanged, func([]byte) { changed() })
}

func subscribe(conn *nats.Conn, subject string, handle func(data []byte)) (stop func(), err error) {
	subscription, err := conn.Subscribe(subject, func(message *nats.Msg) { handle(message.Data) })
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil // It fails only on a closed connection.
}

// Create makes a corpus with these settings, unless one of that name exists, and returns it.
func (c *Catalog) Create(ctx context.Context, settings schema.Corpus) (corpus *Corpus, created bool, err error) {
	settings.Version, settings.Incarnation = schema.CorpusVersion, NewID()
	for {
		found, err := c.read(ctx, settings.Name)
		switch {
		case Permanent(err):
			return nil, false, err
		case err != nil:
		case found.Phase == phaseReady:
			return c.corpus(found), found.Incarnation == settings.Incarnation, nil
		case found.Phase != "":
			err = c.settle(ctx, found)
		default:
			if err = c.replicate(ctx, settings.Storage.Replicas); err == nil {
				err = c.write(ctx, &entry{Corpus: fenced(settings)}, phaseCreating)
			}
		}
		if err != nil && !errors.Is(err, errConflict) {
			return nil, false, fmt.Errorf("create corpus %q: %w", settings.Name, explain(err))
		}
	}
}

// settle moves on an entry that another process left between phases.
func (c *Catalog) settle(ctx context.Context, found entry) error {
	switch found.Phase {
	case phaseCreating:
		return c.finishCreating(ctx, found)
	case phaseRestoring:
		return c.dropIfAbandoned(ctx, found)
	case phaseDropping:
		return c.finishDropping(ctx, found)
	}
	return fmt.Errorf("the phase %q of corpus %q was %w", found.Phase, found.Name, columnar.ErrTooNew)
}

func (c *Catalog) finishCreating(ctx context.Context, found entry) error {
	if err := c.corpus(found).layout.provision(ctx, 0); err != nil {
		// Settings that the broker refuses must not keep the name from better ones.
		if c.write(ctx, &found, phaseDropping) == nil {
			_ = c.finishDropping(ctx, found) // The next create or drop finishes it.
		}
		return err
	}
	return c.write(ctx, &found, phaseReady)
}

// Update changes the stored settings of a corpus.
func (c *Catalog) Update(ctx context.Context, name string, change func(*schema.Corpus) error) (*Corpus, error) {
	for {
		found, err := c.readReady(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := c.corpus(found).Health.inspectEntry(ctx); err != nil {
			return nil, err
		}
		storage := found.Storage
		if err := change(&found.Corpus); err != nil {
			return nil, err
		}
		corpus := c.corpus(found)
		if found.Storage != storage {
			if err := corpus.layout.resize(ctx); err != nil {
				return nil, fmt.Errorf("change the storage of corpus %q: %w", name, explain(err))
			}
		}
		if err := c.write(ctx, &found, phaseReady); !errors.Is(err, errConflict) {
			return corpus, err
		}
	}
}

// Drop removes a corpus and all that it holds.
func (c *Catalog) Drop(ctx context.Context, name string) error {
	for {
		found, err := c.read(ctx, name)
		if lost, isDamage := errors.AsType[*damage](err); isDamage {
			found, err = *lost.corpus.entry.Load(), c.replicate(ctx, 1)
			found.Version, found.Phase = schema.CorpusVersion, phaseDropping
		}
		if err != nil {
			return err
		}
		if found.Phase == "" {
			return c.notFound(ctx, name)
		}
		if err = c.write(ctx, &found, phaseDropping); err == nil {
			return c.finishDropping(ctx, found)
		}
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}

func (c *Catalog) finishDropping(ctx context.Context, found entry) error {
	defer c.cache.Forget(func(name string) bool { return name == c.corpus(found).cacheName() })
	for _, name := range c.corpus(found).layout.streamNames() {
		if err := ignoreMissing(c.js.DeleteStream(ctx, name)); err != nil {
			return err
		}
	}
	if err := c.cell(found.Name).clear(ctx, found.revision); err != nil {
		if now, readErr := c.read(ctx, found.Name); readErr != nil || now.revision == found.revision {
			return err
		}
	}
	return nil
}

// NewID returns 60 random bits as text that is safe in subjects and stream names.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }
