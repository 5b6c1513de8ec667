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
	// Absent, if not nil, marks rows to treat as if they did not exist.
	Absent func(row int) bool
	// Hidden, if not nil, marks rows that count in the statistics but are never returned.
	Hidden func(row int) bool
}

// Ref is a document's place: a position in the list of segments, and a row there.
type Ref struct{ Segment, Row int }

// Hit is a document with its score, which is positive.
type Hit struct {
	Ref
	Score float64
}

type presence uint8

const (
	absent presence = iota
	hidden
	shown
)

// Searcher answers queries over one list of segments. It is safe for concurrent use.
//
// Inside it a document has one number, counted through all the segments.
type Searcher struct {
	segments []Segment
	space    *lsi.Space
	tie      func(a, b int) int
	// firsts holds the number of each segment's first document.
	firsts   []int
	presence []presence
	lengths  []uint32
	// documents and tokens count what is not absent.
	documents, tokens float64
	variants          map[uint32][]uint32
}

// WithVariants returns a searcher for which a document that holds one of a term's variants holds the term.
// A word with many forms then weighs as one word, and not as many rare ones.
func (s *Searcher) WithVariants(variants map[uint32][]uint32) *Searcher {
	with := *s
	with.variants = variants
	return &with
}

// New returns a searcher, after one pass over the rows but none over the postings.
// space may be nil. tie orders hits of equal score; nil leaves them in the segments' order.
func New(segments []Segment, space *lsi.Space, tie func(a, b Ref) int) *Searcher {
	s := &Searcher{segments: segments, space: space}
	rows := 0
	for _, segment := range segments {
		rows += segment.len()
	}
	s.presence, s.lengths = make([]presence, 0, rows), make([]uint32, 0, rows)
	if tie != nil {
		s.tie = func(a, b int) int { return tie(s.ref(a), s.ref(b)) }
	}
	for i, segment := range segments {
		if v := segment.Vectors; space != nil && (v == nil || len(v.Lengths) != segment.len() || v.Directions.Cols != space.Rank()) {
			panic(fmt.Sprintf("retrieval: segment %d is not folded into the space", i))
		}
		s.firsts = append(s.firsts, len(s.presence))
		if segment.Index != nil {
			s.lengths = append(s.lengths, segment.Index.Lengths...)
		}
		for row := range segment.len() {
			state := segment.presenceOf(row)
			s.presence = append(s.presence, state)
			if state != absent && segment.Index != nil {
				s.documents++
				s.tokens += float64(segment.Index.Lengths[row])
			}
		}
	}
	return s
}

func (s Segment) len() int {
	if s.Index == nil {
		return len(s.Vectors.Lengths)
	}
	return s.Index.Len()
}

func (s Segment) presenceOf(row int) presence {
	switch {
	case s.Absent != nil && s.Absent(row):
		return absent
	case s.Hidden != nil && s.Hidden(row):
		return hidden
	default:
		return shown
	}
}

// Search returns the best limit hits, or all if limit is 0. The query has one
// posting for each of its terms; those that no document holds are ignored.
func (s *Searcher) Search(query []bag.Posting, mode Mode, limit int) ([]Hit, error) {
	hits, _, err := s.SearchAndCount(query, mode, limit)
	return hits, err
}

// SearchAndCount also returns how many of the documents that may be shown hold a term of the query.
func (s *Searcher) SearchAndCount(query []bag.Posting, mode Mode, limit int) (hits []Hit, holders int, err error) {
	if s.space == nil && (mode == Cosine || mode == LSI) {
		return nil, 0, fmt.Errorf("%s search: %w", mode, ErrNoModel)
	}
	scores, terms := s.bm25(query)
	for document, score := range scores {
		if score > 0 && s.presence[document] == shown {
			holders++
		}
	}
	switch mode {
	case BM25:
	case Cosine:
		scores = s.cosine(query)
	case LSI:
		scores = s.scan(s.space.Fold(s.held(query)), (*lsi.Probe).Cosine)
	case Hybrid:
		scores = s.hybrid(scores, terms)
	default:
		return nil, 0, fmt.Errorf("unknown search mode %q; choose hybrid, lsi, cosine or bm25", mode)
	}
	return s.hits(s.best(scores, limit, shown)), holders, nil
}

// best returns the highest scores among the shown documents, and among the hidden ones too if least is hidden.
func (s *Searcher) best(scores []float64, limit int, least presence) []topk.Entry {
	list := topk.New(limit, s.tie)
	for document, score := range scores {
		if s.presence[document] >= least {
			list.Add(document, score)
		}
	}
	return list.Best()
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
