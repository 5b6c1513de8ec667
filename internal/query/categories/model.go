package categories

import (
	"context"
	"fmt"
	"hash/fnv"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// Model is a fit to one snapshot's labelled documents. It never changes.
type Model struct {
	fit classify.Model
	// terms names the fit's terms, whose ids may since have passed to others.
	terms []string
	// asOf and nextRow are the snapshot's, documents counts its labelled ones, and given their labels.
	asOf, nextRow, documents, given uint64
	// unlabelled counts the snapshot's other documents, if the fit was offered them.
	unlabelled uint64

	sortKeys   sync.Once
	keys       []uint64
	indexTerms sync.Once
	rows       map[string]uint32
}

// Fit learns from a snapshot's documents and categories. previous, which may be nil, is where it starts.
func Fit(ctx context.Context, source Source, previous *Model, workers int) (*Model, error) {
	options := classify.FitOptions{Workers: workers}
	if previous != nil && !previous.outgrown(source.Snapshot) {
		options.Previous = &previous.fit
	}
	return fitWithin(ctx, source, options, classify.Room(len(source.Categories)))
}

func fitWithin(ctx context.Context, source Source, options classify.FitOptions, room int) (*Model, error) {
	snapshot := source.Snapshot
	m := &Model{asOf: snapshot.Tally.AsOf, nextRow: snapshot.Tally.NextRow, documents: count(labelled(snapshot.Documents.All())), given: labelsGiven(snapshot)}
	var fit *classify.Model
	var err error
	if chosen := sample(snapshot, room); worthFitting(len(chosen), int(m.documents), len(snapshot.Categories)) {
		r := source.reader()
		if source.Texts != nil {
			options.Words = func(example int) ([]classify.Word, error) { return r.storedWords(chosen[example]) }
		}
		if m.unlabelled = m.unlabelledIn(snapshot); m.unlabelled > 0 {
			options.Unlabelled, options.Name = sampleUnlabelled(snapshot, m.unlabelled), r.name
		}
		fit, err = classify.Fit(ctx, examples(slices.Values(chosen)), options)
	} else {
		heldOut := slices.Values(holdOut(snapshot, m.documents))
		rest := snapshot.Categories.With(slices.Values([]counts.Ref{}), heldOut, snapshot.Terms.Slots())
		fit, err = classify.CalibrateCounts(ctx, classify.NewCounts(rest), examples(heldOut))
	}
	if err != nil {
		return nil, err
	}
	m.fit, m.terms = *fit, make([]string, len(fit.Terms))
	m.fit.Sampled = m.sampled()
	for i, label := range fit.Labels {
		category, _ := snapshot.Categories.Find(label)
		m.fit.Sizes[i] = uint32(category.Documents)
	}
	for i, id := range fit.Terms {
		m.terms[i] = strings.Clone(snapshot.Terms.Name(id).Term)
	}
	return m, nil
}

func (m *Model) sampled() bool { return !m.fit.TooLarge && uint64(len(m.fit.Keys)) < m.documents }

// readsWords reports whether the model, which may be nil, has learnt from kept text.
func (m *Model) readsWords() bool { return m != nil && m.fit.Wording.Fitted() }

// unlabelledIn returns how many of a snapshot's documents have no label, or 0 if a fit would not learn from them.
// It takes the labelled ones to be those of the fit.
func (m *Model) unlabelledIn(snapshot *counts.Snapshot) uint64 {
	others := snapshot.Documents.Len() - int(m.documents)
	if !classify.LearnsFromUnlabelled(int(m.documents), others, len(snapshot.Categories)) {
		return 0
	}
	return uint64(others)
}

// outgrown reports whether a fit would now learn from a quarter more unlabelled documents.
func (m *Model) outgrown(snapshot *counts.Snapshot) bool {
	return !m.fit.TooLarge && 4*min(m.unlabelledIn(snapshot), classify.MostUnlabelled) > 5*m.unlabelled
}

// maxCorrections bounds the work of a commit. Older ones wait for the next fit.
const maxCorrections = 256

// corrections yields the newest documents before a row that were relabelled after the fit, oldest first.
func (m *Model) corrections(source Source, before uint64) iter.Seq2[classify.Text, []string] {
	return func(yield func(classify.Text, []string) bool) {
		var refs []counts.Ref
		for ref := range labelled(source.Documents.From(m.nextRow)) {
			if ref.Written() != ref.Row() && ref.Row() < before {
				refs = append(refs, ref)
			}
		}
		r := source.reader()
		for _, ref := range refs[max(0, len(refs)-maxCorrections):] {
			text, _ := r.stored(ref, m) // Without its words, a correction still acts on its terms.
			if !yield(text, ref.Labels(nil)) {
				return
			}
		}
	}
}

// AsOf returns the as_of of the snapshot that was fitted.
func (m *Model) AsOf() uint64 { return m.asOf }

// Stale reports whether a later snapshot's labelled documents differ from those of the fit, or it has outgrown the fit.
func (m *Model) Stale(snapshot *counts.Snapshot) bool {
	return m.changes(snapshot) > 0 || m.outgrown(snapshot)
}

// changes returns how many labels have been given to documents or taken from them since the fit.
// Every change makes a new row or removes one, so only the new rows are read.
func (m *Model) changes(snapshot *counts.Snapshot) uint64 {
	var added uint64
	for ref := range snapshot.Documents.From(m.nextRow) {
		added += uint64(ref.LabelCount())
	}
	removed := m.given + added - labelsGiven(snapshot)
	return added + removed
}

// labelsGiven counts the documents once under each of their labels.
func labelsGiven(snapshot *counts.Snapshot) (n uint64) {
	for _, category := range snapshot.Categories {
		n += uint64(category.Documents)
	}
	return n
}

// refitAt applies the rule for refits to the labelled documents. It returns the zero time if the model is not stale.
func (m *Model) refitAt(fitted time.Time, snapshot *counts.Snapshot) time.Time {
	changes, tokens := m.changes(snapshot), uint64(0)
	switch {
	case m.outgrown(snapshot):
		return fitted
	case changes == 0:
		return time.Time{}
	}
	for _, category := range snapshot.Categories {
		tokens += category.Tokens
	}
	return fitted.Add(query.RefitPatience(float64(changes), float64(m.given), tokens))
}

// Describe says how the fit stands to a later snapshot.
func (m *Model) Describe(snapshot *counts.Snapshot) *schema.CategoryModel {
	reason := m.fit.Caveat(&m.fit.Weighted)
	d := &schema.CategoryModel{AsOf: m.asOf, Documents: m.documents, Stale: m.Stale(snapshot), Reason: string(reason), Message: reason.Message()}
	if reason == classify.Sampled {
		d.Sample = len(m.fit.Keys)
		d.Message = fmt.Sprintf("fitted to a sample of %s of the %s labelled documents", humanize.Comma(int64(d.Sample)), humanize.Comma(int64(m.documents)))
	}
	return d
}

// rowsIn finds the fit's terms by their names, since their ids may have passed to others.
func (m *Model) rowsIn(terms *counts.Terms) func(id uint32) uint32 {
	return func(id uint32) uint32 {
		m.indexTerms.Do(func() {
			m.rows = make(map[string]uint32, len(m.terms))
			for row, term := range m.terms {
				m.rows[term] = uint32(row)
			}
		})
		if row, found := m.rows[terms.Name(id).Term]; found {
			return row
		}
		return bag.NoTerm
	}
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
