package themes

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/schema"
)

// leastAffinity is the cosine below which a document has nothing to do with a theme.
const leastAffinity = 0.02

// Model assigns documents to themes. The themes were found in an LSI space, but each is kept as
// a direction among the terms, so a later LSI fit moves no document. It is safe for concurrent use.
type Model struct {
	vocabulary
	// directions has a row for each term and a column of unit length for each theme.
	directions linalg.Dense
	themes     []theme
	// lastID is the largest id ever given.
	lastID uint64
	// sample is how many documents were fitted, if not all were, and reason why there is no theme, if there is none.
	sample int
	reason string

	assigned counts.PerSegment[columnar.Flat]
	censuses counts.PerSegment[atomic.Pointer[census]]
	named    sync.Once
	name     string
	mu       sync.Mutex
	binding  counts.Binding
	bound    weigher
}

// vocabulary says how a document becomes a vector.
type vocabulary struct {
	weighting lsi.Weighting
	terms     []string
	weights   []float32
}

type theme struct {
	id uint64
	// terms has more than are listed, since some may be hidden, or gone by the time of an answer.
	terms []schema.GroupTerm
	// phrases has an entry for each of terms: the phrase that reads better than that term alone, or the zero value.
	phrases []phrase
}

// assignment is a document's theme, by its place plus 1 or else 0, and its cosine with that.
type assignment struct {
	place    uint16
	affinity float32
}

// weigher is a vocabulary under one snapshot's term ids.
type weigher struct {
	vocabulary
	// columns holds, for each term id, its place in the vocabulary plus 1, or 0.
	columns []uint32
}

func (v vocabulary) bind(terms *counts.Terms) weigher {
	ids, _ := new(counts.Binding).To(terms, v.terms)
	return v.under(ids, terms.Slots())
}

func (v vocabulary) under(ids []uint32, slots int) weigher {
	w := weigher{v, make([]uint32, slots)}
	for column, id := range ids {
		if id != bag.NoTerm {
			w.columns[id] = uint32(column) + 1
		}
	}
	return w
}

// appendRow adds a document's vector to a matrix, at unit length.
func (w weigher) appendRow(a *linalg.CSR, postings []bag.Posting) {
	start, squares := len(a.Index), 0.0
	for _, p := range postings {
		if int(p.Term) < len(w.columns) && w.columns[p.Term] != 0 {
			column := w.columns[p.Term] - 1
			value := w.weights[column] * float32(w.weighting.Local(p.Count))
			a.Index, a.Value, squares = append(a.Index, column), append(a.Value, value), squares+float64(value)*float64(value)
		}
	}
	for i := start; i < len(a.Value) && squares > 0; i++ {
		a.Value[i] /= float32(math.Sqrt(squares))
	}
	a.Rows, a.Start = a.Rows+1, append(a.Start, len(a.Index))
}

// assigner returns a function that assigns a snapshot's documents, for one goroutine.
func (m *Model) assigner(terms *counts.Terms) func(counts.Ref) assignment {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ids, moved := m.binding.To(terms, m.terms); moved {
		m.bound = m.under(ids, terms.Slots())
	}
	var (
		w, cosines = m.bound, make([]float32, len(m.themes))
		row        linalg.CSR
		postings   []bag.Posting
	)
	return func(ref counts.Ref) assignment {
		if len(cosines) == 0 {
			return assignment{}
		}
		postings, row = ref.Postings(postings[:0]), linalg.CSR{Start: row.Start[:0], Index: row.Index[:0], Value: row.Value[:0]}
		w.appendRow(&row, postings)
		linalg.Combine(cosines, row.Index, row.Value, m.directions)
		if best := slices.Max(cosines); best >= leastAffinity {
			return assignment{uint16(slices.Index(cosines, best) + 1), best}
		}
		return assignment{}
	}
}

// assignments holds the themes of one snapshot's documents.
type assignments struct {
	*Model
	// bySegment has each segment's list as its one section.
	bySegment map[*counts.Segment]*columnar.Flat
}

// assign finds the themes of a snapshot's documents. They are kept beside each segment, so they are computed once, and not at each start.
func (m *Model) assign(s *counts.Snapshot) assignments {
	lists, _ := m.assigned.Of(s.Documents, func(segment *counts.Segment) (*columnar.Flat, error) {
		build := func() ([][]byte, error) {
			list, assign := make([]assignment, segment.Len()), m.assigner(s.Terms)
			for index := range list {
				list[index] = assign(counts.Ref{Segment: segment, Index: index})
			}
			return [][]byte{columnar.Section(list)}, nil
		}
		if kept, err := segment.Derive(m.shelfName(), build); err == nil {
			return kept, nil
		}
		return columnar.OnHeap("", build) // The cache has been altered, which query.Corpus.Guard reports. This cannot fail.
	})
	a := assignments{m, make(map[*counts.Segment]*columnar.Flat, len(lists))}
	for i, part := range s.Documents.Parts() {
		a.bySegment[part.Segment] = lists[i]
	}
	return a
}

// shelfName names the model's assignments by a hash of all that they depend on.
func (m *Model) shelfName() string {
	m.named.Do(func() {
		settings := fmt.Sprintf("%d %s %q", format, m.weighting, m.terms)
		m.name = columnar.VariantName("themes", settings, columnar.Section(m.weights), columnar.Section(m.directions.Data))
	})
	return m.name
}

// list returns a segment's assignments, which last as long as the segment and the model both do.
func (a assignments) list(segment *counts.Segment) []assignment {
	return columnar.Items[assignment](a.bySegment[segment].Sections[0])
}

func (a assignments) of(ref counts.Ref) uint64 { return a.idOf(a.list(ref.Segment)[ref.Index]) }

func (m *Model) idOf(a assignment) uint64 {
	if a.place == 0 {
		return 0
	}
	return m.themes[a.place-1].id
}
