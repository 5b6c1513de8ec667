package topics

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// View is one snapshot as a model sees it, with the newer documents folded in.
type View struct {
	Snapshot *counts.Snapshot
	// Space is nil if there is no model.
	*lsi.Space
	ModelAsOf uint64

	// Vectors has an entry for each part of the snapshot, or is nil.
	Vectors []*lsi.Vectors

	model *Model
	// chosen is nil unless a filter has chosen documents.
	chosen *counts.Documents
	// hitsBytes is the size of the hits so far. Each answer has a view of its own.
	hitsBytes int
}

// View binds the model to a snapshot, and folds in the segments that it has not met.
func (m *Model) View(ctx context.Context, snapshot *counts.Snapshot, workers int) (*View, error) {
	view := m.Unfolded(snapshot)
	segments, err := m.vectors.Of(snapshot.Documents, func(segment *counts.Segment) (*folded, error) {
		return m.fold(ctx, view.Space, segment, workers)
	})
	if err != nil {
		return nil, err
	}
	view.Vectors = make([]*lsi.Vectors, len(segments))
	for i, segment := range segments {
		view.Vectors[i] = &segment.Vectors
	}
	m.folded.Store(true)
	return view, nil
}

// Unfolded is [Model.View] with no document vectors: enough for topics, their typical documents, and related terms.
func (m *Model) Unfolded(snapshot *counts.Snapshot) *View {
	return &View{Snapshot: snapshot, Space: m.Bind(snapshot.Terms), model: m}
}

// Folded reports whether [Model.View] has only the newest documents left to fold in.
func (m *Model) Folded() bool { return m.folded.Load() }

// Document returns the document at a searcher's place.
func (v *View) Document(place retrieval.Ref) counts.Ref {
	return counts.Ref{Segment: v.Snapshot.Documents.Parts()[place.Segment].Segment, Index: place.Row}
}

// Place is the inverse of [View.Document].
func (v *View) Place(ref counts.Ref) retrieval.Ref {
	segment := slices.IndexFunc(v.Snapshot.Documents.Parts(), func(part counts.Part) bool { return part.Segment == ref.Segment })
	return retrieval.Ref{Segment: segment, Row: ref.Index}
}

// Direction returns a document's vector at unit length, or nil if it lies outside the space.
func (v *View) Direction(ref counts.Ref) []float32 {
	vectors := v.Vectors[v.Place(ref).Segment]
	if vectors.Reach[ref.Index] == 0 {
		return nil
	}
	return vectors.Directions.Row(ref.Index)
}

// DocumentVectors yields each chosen document with its row of U·Σ.
func (v *View) DocumentVectors() iter.Seq2[counts.Ref, []float32] {
	return func(yield func(counts.Ref, []float32) bool) {
		for ref := range v.Chosen().All() {
			if !yield(ref, v.DocumentVector(v.Vectors[v.Place(ref).Segment], ref.Index)) {
				return
			}
		}
	}
}

// TermVectors yields the id of each live term that the model has, with its row of V·Σ.
func (v *View) TermVectors() iter.Seq2[uint32, []float32] {
	return func(yield func(uint32, []float32) bool) {
		for id := range uint32(v.Snapshot.Terms.Slots()) {
			if column, found := v.Column(id); found && !yield(id, v.TermVector(column)) {
				return
			}
		}
	}
}

// HitsBytes returns the most that so many hits can take.
func HitsBytes(s *counts.Snapshot, hits int) int {
	return min(query.MostBytes, hits*(query.ItemBytes+s.Documents.MostCopyBytes()))
}

// Hits describes documents that were found, unless the answer would then be too large.
// The list is never nil, since a reply tells an empty list from none.
func (v *View) Hits(found []retrieval.Hit) ([]schema.Hit, error) {
	for _, hit := range found {
		v.hitsBytes += query.ItemBytes + v.Document(hit.Ref).CopyBytes()
	}
	if v.hitsBytes > query.MostBytes {
		return nil, query.TooLarge("each hit brings its document's meta and labels, so ask for fewer hits, or send fewer queries")
	}
	hits := make([]schema.Hit, len(found))
	for i, hit := range found {
		document := v.Document(hit.Ref).Document()
		hits[i] = schema.Hit{
			ID: document.ID, Score: hit.Score, Preview: document.Preview,
			Time: time.UnixMicro(document.Time).UTC(), Labels: document.Labels, Tags: document.Tags,
		}
		if document.Meta != "" {
			hits[i].Meta = []byte(document.Meta)
		}
	}
	return hits, nil
}

// LeftOut names the words that the model lacks.
func (v *View) LeftOut() string {
	if partial := boundsReason(v.Documents, len(v.Global), v.Part); partial != "" {
		return "words that are new, have no weight, or are too rare: it was " + partial
	}
	return fmt.Sprintf("words that are new, have no weight, or are in fewer than %d documents", v.MinDF)
}

// describe says which model this is, and how it is less than was asked for.
func (v *View) describe() schema.Fit {
	reasons := slices.DeleteFunc([]string{v.Reason(), boundsReason(v.Documents, len(v.Global), v.Part)}, func(reason string) bool { return reason == "" })
	return schema.Fit{ModelAsOf: v.ModelAsOf, Reason: strings.Join(reasons, "; "), Sample: sampleOf(v.Documents, v.Part)}
}
