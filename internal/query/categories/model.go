package categories

import (
	"context"
	"hash/fnv"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/schema"
)

// Model is a fit to one snapshot's labelled documents. It never changes.
type Model struct {
	fit classify.Model
	// terms names the fit's terms, whose ids may since have passed to others.
	terms []string
	// asOf and nextRow are the snapshot's, and documents counts its labelled ones.
	asOf, nextRow, documents uint64

	sortKeys sync.Once
	keys     []uint64
}

// Fit learns from a snapshot's labelled documents and categories. previous, which may be nil, is where it starts.
func Fit(ctx context.Context, snapshot *counts.Snapshot, previous *Model, workers int) (*Model, error) {
	options := classify.FitOptions{Workers: workers}
	if previous != nil {
		options.Previous = &previous.fit
	}
	fit, err := classify.Fit(ctx, examples(labelled(snapshot.Documents.All())), options)
	if err != nil {
		return nil, err
	}
	documents := count(labelled(snapshot.Documents.All()))
	if fit.TooLarge {
		heldOut := slices.Values(sample(snapshot, documents))
		rest := snapshot.Categories.With(slices.Values([]counts.Ref{}), heldOut, snapshot.Terms.Slots())
		if fit, err = classify.CalibrateCounts(ctx, classify.NewCounts(rest), examples(heldOut)); err != nil {
			return nil, err
		}
	}
	m := &Model{
		fit: *fit, terms: make([]string, len(fit.Terms)),
		asOf: snapshot.Tally.AsOf, nextRow: snapshot.Tally.NextRow, documents: documents,
	}
	for i, id := range fit.Terms {
		m.terms[i] = snapshot.Terms.Name(id).Term
	}
	return m, nil
}

// sample draws about a tenth of a snapshot's labelled documents, or about 2,000 if that is fewer.
func sample(snapshot *counts.Snapshot, documents uint64) (refs []counts.Ref) {
	random, share := rand.New(rand.NewPCG(1, 1)), min(0.1, 2000/float64(documents)) //nolint:gosec // A fit must be repeatable.
	for ref := range labelled(snapshot.Documents.All()) {
		if random.Float64() < share {
			refs = append(refs, ref)
		}
	}
	return refs
}

// maxCorrections bounds the work of a commit. Older ones wait for the next fit.
const maxCorrections = 256

// corrections yields the newest documents before a row that were relabelled after the fit, oldest first.
func (m *Model) corrections(snapshot *counts.Snapshot, before uint64) iter.Seq[classify.Example] {
	return func(yield func(classify.Example) bool) {
		var refs []counts.Ref
		for ref := range labelled(snapshot.Documents.From(m.nextRow)) {
			if ref.Written() != ref.Row() && ref.Row() < before {
				refs = append(refs, ref)
			}
		}
		examples(slices.Values(refs[max(0, len(refs)-maxCorrections):]))(yield)
	}
}

// AsOf returns the as_of of the snapshot that was fitted.
func (m *Model) AsOf() uint64 { return m.asOf }

// Stale reports whether a later snapshot's labelled documents differ from those
// of the fit. Every change makes a new row or removes one.
func (m *Model) Stale(snapshot *counts.Snapshot) bool {
	for range labelled(snapshot.Documents.From(m.nextRow)) {
		return true
	}
	return count(labelled(snapshot.Documents.All())) != m.documents
}

// Describe says how the fit stands to a later snapshot.
func (m *Model) Describe(snapshot *counts.Snapshot) *schema.CategoryModel {
	var reason classify.Reason
	switch {
	case m.fit.TooLarge:
		reason = classify.TooLarge
	case m.fit.Weighted.Pruned:
		reason = classify.Pruned
	}
	return &schema.CategoryModel{AsOf: m.asOf, Documents: m.documents, Stale: m.Stale(snapshot), Reason: string(reason), Message: reason.Message()}
}

// termIDs returns the id that each of the fit's terms has now. Most have kept theirs.
func (m *Model) termIDs(terms *counts.Terms) []uint32 {
	ids := slices.Clone(m.fit.Terms)
	for i, id := range ids {
		if holds(terms, id, m.terms[i]) {
			continue
		}
		var found bool
		if ids[i], found = terms.ID(m.terms[i]); !found {
			ids[i] = classify.NoTerm
		}
	}
	return ids
}

// learnt reports whether the fit had a document with this id and these labels.
func (m *Model) learnt(id string, labels []string) bool {
	m.sortKeys.Do(func() { m.keys = slices.Sorted(slices.Values(m.fit.Keys)) })
	_, found := slices.BinarySearch(m.keys, classify.LabelledKey(classify.Example{Key: keyOf(id), Labels: labels}))
	return found
}

// holds reports whether an id stands for this term.
func holds(terms *counts.Terms, id uint32, term string) bool {
	return int(id) < terms.Slots() && terms.Sums(id).Documents > 0 && terms.Name(id).Term == term
}

func keyOf(id string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(id)) // It never fails.
	return hash.Sum64()
}

// examples yields documents as examples, each valid until the next.
func examples(refs iter.Seq[counts.Ref]) iter.Seq[classify.Example] {
	return func(yield func(classify.Example) bool) {
		var e classify.Example
		for ref := range refs {
			e = classify.Example{Key: keyOf(ref.ID()), Labels: ref.Labels(e.Labels[:0]), Postings: ref.Postings(e.Postings[:0])}
			if !yield(e) {
				return
			}
		}
	}
}

func labelled(refs iter.Seq[counts.Ref]) iter.Seq[counts.Ref] {
	return func(yield func(counts.Ref) bool) {
		for ref := range refs {
			if ref.LabelCount() > 0 && !yield(ref) {
				return
			}
		}
	}
}

func count(refs iter.Seq[counts.Ref]) (n uint64) {
	for range refs {
		n++
	}
	return n
}
