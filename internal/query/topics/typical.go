package topics

import (
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// Typical returns, for each of the first dimensions, the documents whose weighted rows have the largest
// cosine with its loadings, and then those with the most negative: at most limit of each, strongest first.
// The view need not be folded.
func (v *View) Typical(ctx context.Context, limit, dimensions int) ([][]retrieval.Hit, error) {
	if dimensions == 0 {
		return nil, nil
	}
	places := v.contenders(limit, dimensions)
	byID := func(a, b int) int { return v.Document(places[a]).CompareID(v.Document(places[b])) }
	above, below := make([]*topk.List, dimensions), make([]*topk.List, dimensions)
	// Most cosines are too weak for either end, and floors says so at a glance.
	floors := slices.Repeat([]float32{lsi.Negligible}, dimensions)
	for j := range dimensions {
		above[j], below[j] = topk.New(limit, byID), topk.New(limit, byID)
	}
	err := v.eachCosines(ctx, places, dimensions, func(i int, cosines []float32) {
		for j, cosine := range cosines {
			if cosine*cosine >= floors[j]*floors[j] {
				above[j].Add(i, float64(cosine))
				below[j].Add(i, -float64(cosine))
				floors[j] = max(floors[j], float32(min(above[j].Floor(), below[j].Floor())))
			}
		}
	})
	typical := make([][]retrieval.Hit, dimensions)
	for j := range typical {
		for _, entry := range above[j].Best() {
			typical[j] = append(typical[j], retrieval.Hit{Ref: places[entry.Item], Score: entry.Score})
		}
		for _, entry := range below[j].Best() {
			typical[j] = append(typical[j], retrieval.Hit{Ref: places[entry.Item], Score: -entry.Score})
		}
	}
	if err == nil {
		v.remember(typical, limit)
	}
	return typical, err
}

// typicalRows is what [View.Typical] last found among the rows before next.
type typicalRows struct {
	limit, dimensions int
	next              uint64
	rows              []uint64
}

func (v *View) remember(typical [][]retrieval.Hit, limit int) {
	found := &typicalRows{limit: limit, dimensions: len(typical), next: v.Snapshot.Tally.NextRow}
	for _, hit := range slices.Concat(typical...) {
		found.rows = append(found.rows, v.Document(hit.Ref).Row())
	}
	slices.Sort(found.rows)
	found.rows = slices.Compact(found.rows)
	v.model.typical.Store(found)
}

// contenders returns documents among which are the typical ones. While those last found
// remain, only a newer document can displace one, so a slow feed costs no scan.
func (v *View) contenders(limit, dimensions int) (places []retrieval.Ref) {
	documents, from := v.Snapshot.Documents, uint64(0)
	if last := v.model.typical.Load(); last != nil && last.limit >= limit && last.dimensions >= dimensions && last.next <= v.Snapshot.Tally.NextRow {
		from = last.next
		for _, row := range last.rows {
			ref, found := documents.AtRow(row)
			if !found {
				places, from = nil, 0
				break
			}
			places = append(places, v.Place(ref))
		}
	}
	var place retrieval.Ref
	var segment *counts.Segment
	for ref := range documents.From(from) {
		if place.Row = ref.Index; ref.Segment != segment {
			place, segment = v.Place(ref), ref.Segment
		}
		places = append(places, place)
	}
	return places
}

func (v *View) eachCosines(ctx context.Context, places []retrieval.Ref, dimensions int, visit func(i int, cosines []float32)) error {
	if v.Vectors == nil {
		documents := make(refs, len(places))
		for i, place := range places {
			documents[i] = v.Document(place)
		}
		return v.EachCosines(ctx, documents, dimensions, visit)
	}
	cosines := make([]float32, dimensions)
	for i, place := range places {
		v.Vectors[place.Segment].Cosines(cosines, place.Row)
		visit(i, cosines)
	}
	return nil
}
