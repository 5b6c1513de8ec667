package retrieval

import (
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// blend gives a document the score lexical·BM25 + latent·cosine.
type blend struct {
	lexical, latent float64
	probe           *lsi.Probe
}

func (b blend) score(bm25, cosine float64) float64 { return b.lexical*bm25 + b.latent*cosine }

// bestBlended returns the shown documents with the highest scores, which are known to be at least floor. It takes
// the exact cosine only of a document that might be among the best.
func (s *Searcher) bestBlended(b blend, bm25 scorer, floor float64, limit int) []topk.Entry {
	found := make([][]topk.Entry, len(s.segments))
	s.eachSegment(func(i int) {
		list := topk.New(limit, s.tie)
		list.Raise(floor)
		offer := func(lexical *rowScores) { b.offer(list, &s.segments[i], s.firsts[i], lexical) }
		if b.lexical == 0 {
			offer(new(rowScores))
		} else {
			bm25.with(i, max((floor-b.latent)/b.lexical, 0), offer) // With less, no cosine would be enough.
		}
		found[i] = list.Best()
	})
	list := topk.New(limit, s.tie)
	for _, entry := range slices.Concat(found...) {
		list.Add(entry.Item, entry.Score)
	}
	return list.Best()
}

// offer gives a list those documents of a segment that might be among its best. first is the number of the segment's first.
func (b blend) offer(list *topk.List, segment *Segment, first int, lexical *rowScores) {
	var noScores [linalg.TileRows]float64
	var anyCosine [linalg.TileRows]float32
	for place := range anyCosine {
		anyCosine[place] = 1
	}
	for tile, rows := 0, segment.len(); tile*linalg.TileRows < rows; tile++ {
		bm25, top := &noScores, 0.0
		if len(lexical.rows) > 0 {
			bm25, top = lexical.tile(tile), lexical.top(tile)
		}
		if b.score(top, 1) < list.Floor() {
			continue
		}
		ceilings, start := &anyCosine, tile*linalg.TileRows
		if b.score(0, 1) >= list.Floor() { // A cosine can make up for holding no term, so every row is a candidate.
			ceilings = new(b.probe.Ceilings(segment.Vectors, tile))
		}
		for place, ceiling := range ceilings[:min(linalg.TileRows, rows-start)] {
			if row := start + place; b.score(bm25[place], float64(max(ceiling, 0))) >= list.Floor() && segment.shows(row) {
				list.Add(first+row, b.score(bm25[place], positive(b.probe.Cosine(segment.Vectors, row))))
			}
		}
	}
}

// nearest returns the shown documents with the largest cosines to a direction. A nil direction has none.
func (s *Searcher) nearest(direction []float32, probe func([]float32) *lsi.Probe, limit int) []topk.Entry {
	if direction == nil {
		return nil
	}
	return s.bestBlended(blend{latent: 1, probe: probe(direction)}, nil, 0, limit)
}

// positive clips a cosine to the range in which it shows likeness.
func positive(cosine float64) float64 {
	if cosine <= lsi.Negligible {
		return 0
	}
	return min(cosine, 1)
}

// Similar returns the other documents with the largest cosine to this one in the
// space. A document that lies outside the space has none.
func (s *Searcher) Similar(to Ref, limit int) ([]Hit, error) {
	if s.space == nil {
		return nil, fmt.Errorf("similar documents: %w", ErrNoModel)
	}
	if limit <= 0 {
		limit = s.size.Documents
	}
	limit = min(limit, s.size.Documents)
	best := s.nearest(s.segments[to.Segment].Vectors.Directions.Row(to.Row), lsi.NewProbe, limit+1)
	return s.hits(without(best, s.firsts[to.Segment]+to.Row, limit)), nil
}

// without returns the first limit entries that are not this document.
func without(entries []topk.Entry, document, limit int) []topk.Entry {
	entries = slices.DeleteFunc(entries, func(entry topk.Entry) bool { return entry.Item == document })
	return entries[:min(limit, len(entries))]
}
