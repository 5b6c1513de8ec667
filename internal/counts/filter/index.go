package filter

import (
	"context"
	"maps"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Standing is a filter that is run on documents as they arrive. Its period is ignored.
type Standing struct {
	Filter
	needs needs
}

// Preparer makes standing filters for a corpus's settings, for one goroutine.
type Preparer struct{ compiler *compiler }

// NewPreparer needs none of the corpus's documents.
func NewPreparer(settings schema.Corpus) *Preparer {
	empty := &counts.Snapshot{Terms: new(counts.Terms), Documents: new(counts.Documents)}
	return &Preparer{newCompiler(Corpus{Settings: settings, Snapshot: empty})}
}

// Prepare fails as a search with the filter would. The warning names what the filter leaves out.
func (p *Preparer) Prepare(where string) (s *Standing, warning string, err error) {
	s = new(Standing)
	if s.Filter, err = New(schema.Filter{Where: where}); err != nil || s.root == nil {
		return s, "", err
	}
	if _, err := p.compiler.another().whole(s.root); err != nil {
		return nil, "", err
	}
	if s.needs = p.compiler.needs(s.root); len(p.compiler.notes) > 0 {
		warning = p.compiler.notes[0]
	}
	return s, warning, nil
}

// Index finds the standing filters that some documents pass, for one goroutine. It tries a
// filter only on the documents that have the terms, labels and so on that it needs.
type Index struct {
	filters []*Standing
	// numbers has a number for each key that any filter needs, and needs has each filter's groups in those numbers.
	numbers map[key]int32
	needs   [][][]int32
	// anchored lists for each key the filters whose narrowest group has it. The loose ones need nothing.
	anchored [][]int32
	loose    []int32
	// prefixes holds the lengths of the keys that are prefixes.
	prefixes []int
	fields   map[string]bool
	words    arrivalWords
}

// NewIndex returns the index of some filters.
func NewIndex(filters []*Standing) *Index {
	x := &Index{filters: filters, numbers: map[key]int32{}, needs: make([][][]int32, len(filters)), fields: map[string]bool{}}
	for i, f := range filters {
		for _, group := range f.needs {
			x.needs[i] = append(x.needs[i], x.number(group))
		}
		if len(f.needs) == 0 {
			x.loose = append(x.loose, int32(i))
		}
		for _, number := range x.number(f.needs.narrowest()) {
			x.anchored[number] = append(x.anchored[number], int32(i))
		}
	}
	return x
}

func (x *Index) number(group []key) []int32 {
	numbers := make([]int32, len(group))
	for i, k := range group {
		number, known := x.numbers[k]
		if !known {
			number = int32(len(x.anchored))
			x.numbers[k], x.anchored, x.fields[k.field] = number, append(x.anchored, nil), true
			if k.prefix && !slices.Contains(x.prefixes, len(k.text)) {
				x.prefixes = append(x.prefixes, len(k.text))
			}
		}
		numbers[i] = number
	}
	return numbers
}

// Match is a filter with the documents that pass it, each by its place in the list that was given.
type Match struct {
	Filter    int
	Documents bag.RowSet
}

// Match returns, in order, the filters that any of some documents pass. They are of the corpus's snapshot, and a few thousand
// at most, since each key takes a bit for each. Those that pass are decided by the same steps as in [Filter.Choose].
func (x *Index) Match(ctx context.Context, corpus Corpus, refs []counts.Ref) (matches []Match, err error) {
	x.words.begin(corpus)
	defer x.words.begin(Corpus{}) // So that an idle index holds no text.
	a := x.read(corpus.Snapshot.Terms, refs)
	tried := slices.Clone(x.loose)
	for number := range a.holders {
		tried = append(tried, x.anchored[number]...)
	}
	slices.Sort(tried)
	c, workers := newCompiler(corpus), map[*counts.Segment]*worker{}
	if c.vocabulary = maps.Keys(a.terms); len(x.prefixes) > 0 {
		c.byHead = a.byHead(c.terms)
	}
	for _, i := range slices.Compact(tried) {
		documents := a.having(x.needs[i])
		if documents == nil {
			continue
		}
		root, err := c.another().whole(x.filters[i].root)
		if err != nil {
			return nil, err
		}
		for segment, rows := range rowsOf(refs, documents) {
			if workers[segment] == nil {
				workers[segment] = &worker{ctx: ctx, corpus: corpus, segment: segment, few: &x.words}
			}
			if err := root.run(workers[segment], rows); err != nil {
				return nil, err
			}
			for at := range documents.All() {
				if refs[at].Segment == segment && !rows.Has(refs[at].Index) {
					documents.Remove(at)
				}
			}
		}
		if documents.Len() > 0 {
			matches = append(matches, Match{int(i), documents})
		}
	}
	return matches, nil
}

func rowsOf(refs []counts.Ref, documents bag.RowSet) map[*counts.Segment]bag.RowSet {
	rows := map[*counts.Segment]bag.RowSet{}
	for at := range documents.All() {
		if rows[refs[at].Segment] == nil {
			rows[refs[at].Segment] = counts.NewRowSet(refs[at].Segment)
		}
		rows[refs[at].Segment].Add(refs[at].Index)
	}
	return rows
}

// arrivals says which of some documents have each of an index's keys.
type arrivals struct {
	holders map[int32]bag.RowSet
	// terms has an entry for each of the documents' terms: the holders of the keys that it is.
	terms map[uint32][]bag.RowSet
	// all has every document. The others are buffers of its size.
	all, passed, either bag.RowSet
}

func (x *Index) read(terms *counts.Terms, refs []counts.Ref) *arrivals {
	newSet := func() bag.RowSet { return make(bag.RowSet, (len(refs)+63)/64) }
	a := &arrivals{holders: map[int32]bag.RowSet{}, terms: map[uint32][]bag.RowSet{}, all: newSet(), passed: newSet(), either: newSet()}
	appendHolders := func(sets []bag.RowSet, k key) []bag.RowSet {
		number, needed := x.numbers[k]
		if !needed {
			return sets
		}
		if a.holders[number] == nil {
			a.holders[number] = newSet()
		}
		return append(sets, a.holders[number])
	}
	var (
		postings []bag.Posting
		sets     []bag.RowSet
		reader   metaReader
	)
	for at, ref := range refs {
		postings, sets = ref.Postings(postings[:0]), append(sets[:0], a.all)
		for _, posting := range postings {
			ofTerm, seen := a.terms[posting.Term]
			if !seen {
				for _, k := range x.keysOfTerm(terms.Name(posting.Term).Term) {
					ofTerm = appendHolders(ofTerm, k)
				}
				a.terms[posting.Term] = ofTerm
			}
			sets = append(sets, ofTerm...)
		}
		x.otherKeys(ref, &reader, func(k key) { sets = appendHolders(sets, k) })
		for _, set := range sets {
			set.Add(at)
		}
	}
	return a
}

func (x *Index) keysOfTerm(term string) []key {
	keys := []key{{field: Term, text: term}}
	for _, length := range x.prefixes {
		if length <= len(term) {
			keys = append(keys, key{Term, term[:length], true})
		}
	}
	if plain := analysis.Unaccent(term); plain != term { // It may be sought so, and a key too many is harmless.
		keys = append(keys, x.keysOfTerm(plain)...)
	}
	return keys
}

// otherKeys passes a document's keys besides its terms to visit, in the fields that any filter needs.
func (x *Index) otherKeys(ref counts.Ref, reader *metaReader, visit func(key)) {
	for _, field := range []string{Label, Tag} {
		if x.fields[field] {
			for _, name := range (Corpus{}).Values(field)(ref, nil) {
				visit(key{field: field, text: name})
			}
		}
	}
	if x.fields[ID] {
		visit(key{field: ID, text: ref.ID()})
	}
	if x.fields[meta] {
		reader.tokens(ref.Meta(nil), func(value string) { visit(metaKey(value)) })
	}
}

const headBytes = 3

// byHead groups the documents' terms, so that each of thousands of prefixes need not be tried on them all.
func (a *arrivals) byHead(terms *counts.Terms) map[string][]uint32 {
	groups := map[string][]uint32{}
	for id := range a.terms {
		term, earlier := terms.Name(id).Term, ""
		for _, spelling := range []string{term, analysis.Unaccent(term)} {
			if head := spelling[:min(len(spelling), headBytes)]; head != earlier {
				groups[head], earlier = append(groups[head], id), head
			}
		}
	}
	return groups
}

// having returns the documents that have a key of every group, or nil if there are none.
func (a *arrivals) having(groups [][]int32) bag.RowSet {
	copy(a.passed, a.all)
	for _, group := range groups {
		clear(a.either)
		for _, number := range group {
			for i, word := range a.holders[number] {
				a.either[i] |= word
			}
		}
		a.passed.Keep(a.either)
	}
	if a.passed.Len() == 0 {
		return nil
	}
	return slices.Clone(a.passed)
}

// holdingAmongFew does the work of [holding] from the documents' own postings, and so needs no inverted lists. The terms are in order.
func (w *worker) holdingAmongFew(rows bag.RowSet, terms []uint32) {
	for index := range rows.All() {
		w.buffer = counts.Ref{Segment: w.segment, Index: index}.Postings(w.buffer[:0])
		if !slices.ContainsFunc(w.buffer, func(posting bag.Posting) bool {
			_, found := slices.BinarySearch(terms, posting.Term)
			return found
		}) {
			rows.Remove(index)
		}
	}
}
