// Package retrieval ranks the documents of a list of segments by BM25, by cosine,
// by LSI or by a hybrid, and measures rankings against judgments.
package retrieval

import (
	"errors"
	"fmt"
	"sort"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// Mode names a way to rank.
type Mode string

// The modes.
const (
	// BM25 needs no model.
	BM25 Mode = "bm25"
	// Cosine compares weighted term vectors. It needs only a space from [lsi.Weigh].
	Cosine Mode = "cosine"
	// LSI is the cosine in the fitted space, at its full rank.
	LSI Mode = "lsi"
	// Hybrid blends BM25 with LSI, and is BM25 alone while there is no model.
	Hybrid Mode = "hybrid"
)

// ErrNoModel is returned by a mode that needs a space when there is none.
var ErrNoModel = errors.New("no LSI model has been fitted yet")

// Segment is one segment, as one snapshot and one filter see it.
type Segment struct {
	// Index may be nil for a searcher that is asked only for similar documents.
	Index *bag.Index
	// Vectors is the segment folded into the searcher's space, if it has one.
	Vectors *lsi.Vectors
	// Absent has the rows to treat as if they did not exist.
	Absent bag.RowSet
	// Hidden has the rows that count in the statistics but are never returned.
	Hidden bag.RowSet
}

// Ref is a document's place: a position in the list of segments, and a row there.
type Ref struct{ Segment, Row int }

// Hit is a document with its score, which is positive.
type Hit struct {
	Ref
	Score float64
}

// Size counts the documents that are not absent, and their tokens.
type Size struct {
	Documents int
	Tokens    uint64
}

// Measure returns the size of segments that have indexes, after a pass over their rows.
func Measure(segments []Segment) (size Size) {
	for _, segment := range segments {
		for row, length := range segment.Index.Lengths {
			if segment.has(row) {
				size.Documents++
				size.Tokens += uint64(length)
			}
		}
	}
	return size
}

// Searcher answers queries over one list of segments. It is safe for concurrent use.
//
// Inside it a document has one number, counted through all the segments.
type Searcher struct {
	segments []Segment
	size     Size
	space    *lsi.Space
	tie      func(a, b int) int
	// firsts holds the number of each segment's first document.
	firsts   []int
	variants map[uint32][]uint32
}

// WithVariants returns a searcher for which a document that holds one of a term's variants holds the term.
// A word with many forms then weighs as one word, and not as many rare ones.
func (s *Searcher) WithVariants(variants map[uint32][]uint32) *Searcher {
	with := *s
	with.variants = variants
	return &with
}

// New returns a searcher, without reading any row. space may be nil. tie orders
// hits of equal score; nil leaves them in the segments' order.
func New(segments []Segment, size Size, space *lsi.Space, tie func(a, b Ref) int) *Searcher {
	s := &Searcher{segments: segments, size: size, space: space}
	if tie != nil {
		s.tie = func(a, b int) int { return tie(s.ref(a), s.ref(b)) }
	}
	rows := 0
	for i, segment := range segments {
		if v := segment.Vectors; space != nil && (v == nil || len(v.Lengths) != segment.len() || v.Directions.Cols != space.Rank()) {
			panic(fmt.Sprintf("retrieval: segment %d is not folded into the space", i))
		}
		s.firsts, rows = append(s.firsts, rows), rows+segment.len()
	}
	return s
}

func (s *Segment) len() int {
	if s.Index == nil {
		return len(s.Vectors.Lengths)
	}
	return s.Index.Len()
}

func (s *Segment) has(row int) bool { return !s.Absent.Has(row) }

func (s *Segment) shows(row int) bool { return s.has(row) && !s.Hidden.Has(row) }

// Search returns the best limit hits, or all if limit is 0. The query has one
// posting for each of its terms; those that no document holds are ignored.
func (s *Searcher) Search(query []bag.Posting, mode Mode, limit int) ([]Hit, error) {
	return s.search(s.held(query), mode, limit)
}

// SearchAndCount also returns how many of the documents that may be shown hold a term of the query.
func (s *Searcher) SearchAndCount(query []bag.Posting, mode Mode, limit int) (hits []Hit, holders int, err error) {
	held := s.held(query)
	if hits, err = s.search(held, mode, limit); err != nil {
		return nil, 0, err
	}
	return hits, held.matches(), nil
}

func (s *Searcher) search(held *heldTerms, mode Mode, limit int) ([]Hit, error) {
	if s.space == nil && (mode == Cosine || mode == LSI) {
		return nil, fmt.Errorf("%s search: %w", mode, ErrNoModel)
	}
	var best []topk.Entry
	switch mode {
	case BM25:
		best = s.bestShown(held.bm25, limit)
	case Cosine:
		best = s.bestShown(held.cosine(), limit)
		for i := range best {
			best[i].Score = min(best[i].Score, 1)
		}
	case LSI:
		best = s.nearest(held.direction(), lsi.NewProbe, limit)
	case Hybrid:
		best = s.hybrid(held, limit)
	default:
		return nil, fmt.Errorf("unknown search mode %q; choose hybrid, lsi, cosine or bm25", mode)
	}
	return s.hits(best), nil
}

func (s *Searcher) hits(entries []topk.Entry) []Hit {
	hits := make([]Hit, len(entries))
	for i, entry := range entries {
		hits[i] = Hit{Ref: s.ref(entry.Item), Score: entry.Score}
	}
	return hits
}

func (s *Searcher) ref(document int) Ref {
	segment := sort.SearchInts(s.firsts, document+1) - 1
	return Ref{Segment: segment, Row: document - s.firsts[segment]}
}
