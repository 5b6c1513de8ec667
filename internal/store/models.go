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

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Model points to a corpus's latest fit of one kind. The zero value means that there is none.
type Model struct {
	Object string `json:"object"`
	AsOf   uint64 `json:"as_of"`
	// Settings names the format and the settings of the fit. A scorer that wants others fits again.
	Settings string    `json:"settings"`
	Fitted   time.Time `json:"fitted"`
	// Rows and Documents are the tally's NextRow and Documents at the fit, which tell how much has changed since.
	Rows      uint64 `json:"rows,omitzero"`
	Documents uint64 `json:"documents,omitzero"`
	// ReindexedAt is that of the corpus's settings at the fit.
	ReindexedAt uint64 `json:"reindexed_at,omitzero"`
	// Previous stays for the scorers that are still loading it.
	Previous string `json:"previous,omitzero"`

	revision uint64
}

// ErrModelUnusable means that a model's object is gone or damaged. Fitting again mends it.
var ErrModelUnusable = errors.New("the stored model cannot be used")

// Models holds a corpus's fitted models, and a pointer to the latest of each kind.
type Models struct {
	corpus *Corpus
	bucket *Bucket
}

func (m Models) cell(kind string) cell {
	return cell{m.corpus.state, m.corpus.subject(subjectModel, kind)}
}

// Latest returns the pointer to the latest fit of a kind. A fit to the terms of another analysis counts as none.
func (m Models) Latest(ctx context.Context, kind string) (Model, error) {
	model, err := m.Last(ctx, kind)
	if model.ReindexedAt != m.corpus.Settings().ReindexedAt {
		return Model{}, err
	}
	return model, err
}

// Last is [Models.Latest] whatever the analysis.
func (m Models) Last(ctx context.Context, kind string) (Model, error) {
	data, revision, err := m.cell(kind).read(ctx)
	var model Model
	if err == nil && json.Unmarshal(data, &model) != nil {
		model = Model{} // What cannot be read counts as no fit, and is replaced.
	}
	model.revision = revision
	return model, err
}

// Load returns the bytes of a fit.
func (m Models) Load(ctx context.Context, model Model) ([]byte, error) {
	data, err := m.bucket.get(ctx, model.Object)
	if errors.Is(err, errNoObject) || errors.Is(err, columnar.ErrDamaged) {
		return nil, fmt.Errorf("%w: %s is %w", ErrModelUnusable, model.Object, err)
	}
	return data, err
}

// Store makes data the latest fit of its kind, unless a newer one with the
// same settings is stored. It returns the pointer to whichever is latest.
func (m Models) Store(ctx context.Context, kind, settings string, of counts.Tally, data []byte) (Model, error) {
	model := Model{Object: kind + "-" + rand.Text(), AsOf: of.AsOf, Settings: settings, Fitted: time.Now().UTC(), Rows: of.NextRow, Documents: of.Documents}
	model.ReindexedAt = m.corpus.Settings().ReindexedAt
	if err := m.bucket.put(ctx, model.Object, data); err != nil {
		return Model{}, err
	}
	for {
		last, err := m.Last(ctx, kind)
		if err != nil {
			return Model{}, err
		}
		if last.ReindexedAt > model.ReindexedAt {
			return Model{}, cmp.Or(m.bucket.remove(ctx, model.Object), ErrReindexed)
		}
		if last.AsOf > of.AsOf && last.Settings == settings && last.ReindexedAt == model.ReindexedAt {
			return last, m.bucket.remove(ctx, model.Object)
		}
		model.Previous = last.Object
		pointer, err := json.Marshal(model)
		if err != nil {
			return Model{}, err
		}
		if model.revision, err = m.cell(kind).swap(ctx, last.revision, pointer); err == nil {
			return model, m.sweep(ctx, kind, []string{model.Object, model.Previous}, []string{last.Previous})
		}
		if !errors.Is(err, errConflict) {
			return Model{}, err
		}
	}
}

// sweep removes the retired objects of a kind, and what crashed scorers left, but none that is live.
// It reads nothing of the others, since the broker keeps a block in memory for as long as it is being read.
func (m Models) sweep(ctx context.Context, kind string, live, retired []string) error {
	const abandonedAfter = 10 * time.Minute
	names, err := m.bucket.names(ctx)
	if err != nil {
		return err
	}
	for _, name := range without(names, live) {
		unwanted := slices.Contains(retired, name)
		if !unwanted && strings.HasPrefix(name, kind+"-") {
			info, err := m.bucket.describe(ctx, m.bucket.infoSubject(name))
			if err != nil && !errors.Is(err, errNoObject) {
				return err
			}
			unwanted = err == nil && time.Since(info.ModTime) > abandonedAfter
		}
		if !unwanted {
			continue
		}
		if err := m.bucket.remove(ctx, name); err != nil {
			return err
		}
	}
	return m.bucket.removeOrphanChunks(ctx, abandonedAfter)
}
