package filter

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// compiler turns a filter into steps for one snapshot, and notes in the choice what it finds out.
type compiler struct {
	*Choice
	terms *counts.Terms
	// vocabulary yields the terms among which a prefix, or an accented spelling, is looked for.
	vocabulary iter.Seq[uint32]
	// byHead, if set, has those terms by their first headBytes, with accents and without.
	byHead map[string][]uint32
	// analyzer and finder are nil if the filter has no word or phrase.
	analyzer *analysis.Analyzer
	finder   *Finder
	// dropped holds the clauses that have no term, and so are left out.
	dropped []string

	// These are made when the first phrase needs them.
	words     *analysis.Analyzer
	stopStems map[string]bool
}

// compile returns nil for no filter.
func compile(root *node, choice *Choice) (*step, error) {
	c := newCompiler(choice.corpus)
	c.Choice = choice
	return c.whole(root)
}

func newCompiler(corpus Corpus) *compiler {
	return &compiler{Choice: &Choice{corpus: corpus}, terms: corpus.Snapshot.Terms, vocabulary: idsOf(corpus.Snapshot.Terms)}
}

// another readies the compiler for a further filter, and keeps its analyzers.
func (c *compiler) another() *compiler {
	*c.Choice, c.dropped = Choice{corpus: c.corpus}, nil
	return c
}

// whole compiles a filter from its root.
func (c *compiler) whole(root *node) (*step, error) {
	if root == nil {
		return nil, nil
	}
	compiled, err := c.node(root, true)
	if err != nil || len(c.dropped) == 0 {
		return compiled, err
	}
	dropped, remedy := fmt.Sprintf("%.100q", strings.Join(c.dropped, " ")), "put a stop word in quotes to look for it"
	if slices.ContainsFunc(c.dropped, func(word string) bool { return word == "and" || word == "or" || word == "not" }) {
		remedy = "write AND, OR and NOT in capitals, or " + remedy
	} else if slices.ContainsFunc(c.dropped, func(word string) bool { return word != "" && strings.Trim(word, "&|!") == "" }) {
		remedy = "the operators are AND, OR and NOT"
	}
	if compiled == nil {
		return nil, schema.Errorf(schema.CodeBadRequest, "the filter has only stop words and punctuation, %s: %s", dropped, remedy)
	}
	c.note("the filter leaves out stop words and punctuation, here %s: %s", dropped, remedy)
	return compiled, nil
}

// node compiles a part of the filter. sought is false under a NOT.
func (c *compiler) node(n *node, sought bool) (_ *step, err error) {
	if c.analyzer == nil && (n.op == opWord || n.op == opPhrase) {
		if c.analyzer, err = batch.NewAnalyzer(c.corpus.Settings); err != nil {
			return nil, err
		}
		c.finder = &Finder{terms: c.terms, analyzer: c.analyzer, vocabulary: c.vocabulary}
	}
	switch n.op {
	case opWord:
		return c.word(n, sought), nil
	case opPhrase:
		return c.phrase(n.text, sought)
	case opField:
		return c.field(n, sought), nil
	}
	steps := make([]*step, len(n.children))
	for i, child := range n.children {
		if steps[i], err = c.node(child, sought != (n.op == opNot)); err != nil {
			return nil, err
		}
	}
	return [...]func(...*step) *step{opAnd: allOf, opOr: anyOf, opNot: noneOf}[n.op](steps...), nil
}

func (c *compiler) word(n *node, sought bool) *step {
	if n.prefix {
		return c.prefix(n.text, sought)
	}
	var steps []*step
	for _, word := range c.finder.Words(n.text) {
		c.Words, steps = append(c.Words, word), append(steps, holding(word.Finds...))
		c.seek(sought, c.finder.Patterns(word)...)
	}
	if len(steps) == 0 {
		c.dropped = append(c.dropped, n.text)
	}
	return allOf(steps...)
}

func (c *compiler) seek(sought bool, patterns ...Pattern) {
	if sought {
		c.Patterns = append(c.Patterns, patterns...)
	}
}

func (c *compiler) term(term string) *step {
	if id, held := c.terms.ID(term); held {
		return holding(id)
	}
	return holding()
}

// prefix passes every document if it is empty.
func (c *compiler) prefix(typed string, sought bool) *step {
	if typed == "" {
		return &step{readsLists, func(*worker, bag.RowSet) error { return nil }}
	}
	prefix := c.analyzer.Fold(typed)
	if whole := c.analyzer.QueryTerms(typed); len(whole) == 1 && !strings.HasPrefix(c.analyzer.Sought(whole[0]), prefix) {
		if _, held := c.terms.ID(whole[0]); held {
			c.note("%.60s* misses the word itself, since terms are stems and its term is %q: give fewer letters, or leave out the *", typed, whole[0])
		}
	}
	return c.termsFrom(prefix, c.analyzer.Sought, sought)
}

func (c *compiler) termsFrom(prefix string, spell func(term string) string, sought bool) *step {
	var ids []uint32
	candidates := c.vocabulary
	if c.byHead != nil && len(prefix) >= headBytes {
		candidates = slices.Values(c.byHead[prefix[:headBytes]])
	}
	for id := range candidates {
		if strings.HasPrefix(spell(c.terms.Name(id).Term), prefix) {
			ids = append(ids, id)
		}
	}
	c.seek(sought, Pattern{Stems: []string{prefix}, Prefix: true})
	return holding(ids...)
}

// fieldClause is a clause whose name or key may be a slip, unless it has matched a document.
type fieldClause struct {
	*node
	matched atomic.Bool
}

func (n *node) wanted() counts.Wanted { return counts.Wanted{Name: n.text, Prefix: n.prefix} }

func (c *compiler) field(n *node, sought bool) *step {
	wanted, clause := n.wanted(), &fieldClause{node: n}
	var s *step
	switch {
	case n.field == Term && n.prefix:
		return c.termsFrom(n.text, func(term string) string { return term }, sought)
	case n.field == Term:
		c.seek(sought, Pattern{Stems: []string{n.text}})
		return c.term(n.text)
	case n.field == ID && n.prefix:
		return byName(counts.Ref.WithID, wanted)
	case n.field == ID:
		return only(c.corpus.Snapshot.Documents.WithID(n.text))
	case n.field == Label:
		s = byName(counts.Ref.WithLabel, wanted)
	case n.field == Tag:
		s = byName(counts.Ref.WithTag, wanted)
	case strings.HasPrefix(n.field, meta):
		s = byMeta(n)
	default:
		s = byModel(n.field, c.corpus.Models[n.field], wanted)
		if warning := c.corpus.Models[n.field].Warning; warning != "" {
			c.note("%s", warning)
		}
	}
	c.fields = append(c.fields, clause)
	return &step{s.cost, func(w *worker, rows bag.RowSet) error {
		err := s.narrow(w, rows)
		if rows.Len() > 0 {
			clause.matched.Store(true)
		}
		return err
	}}
}

func only(ref counts.Ref, found bool) *step {
	return &step{readsLists, func(w *worker, rows bag.RowSet) error {
		one := counts.NewRowSet(w.segment)
		if found && ref.Segment == w.segment {
			one.Add(ref.Index)
		}
		rows.Keep(one)
		return nil
	}}
}

func byName(has func(counts.Ref, counts.Wanted) bool, wanted counts.Wanted) *step {
	return eachRow(readsNames, func(_ *worker, ref counts.Ref) (bool, error) { return has(ref, wanted), nil })
}

func byMeta(n *node) *step {
	path := strings.TrimPrefix(n.field, meta)
	wanted, needed := metaTest(n)
	return eachRow(readsMeta, func(w *worker, ref counts.Ref) (bool, error) {
		w.meta = ref.Meta(w.meta[:0])
		possible := len(w.meta) > 0 && (bytes.Contains(w.meta, needed) || bytes.IndexByte(w.meta, '\\') >= 0)
		return possible && w.reader.has(w.meta, path, wanted), nil
	})
}

func byModel(field string, model Model, wanted counts.Wanted) *step {
	if model.Has != nil && !wanted.Prefix {
		has := model.Has(wanted.Name)
		return eachRow(readsNames, func(_ *worker, ref counts.Ref) (bool, error) { return has(ref), nil })
	}
	return eachRow(asksModel, func(w *worker, ref counts.Ref) (bool, error) {
		if w.assigned == nil {
			w.assigned = map[string][][]string{}
		}
		if w.assigned[field] == nil {
			w.assigned[field] = make([][]string, w.segment.Len())
		}
		values := &w.assigned[field][ref.Index]
		if *values == nil {
			*values = model.Values(ref, []string{})
		}
		return slices.ContainsFunc(*values, wanted.Is), nil
	})
}
