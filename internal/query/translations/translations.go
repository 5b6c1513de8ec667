// Package translations pairs the terms of two corpora whose documents share ids. It reads both
// with its caller's permissions, so it has no question that a scorer would answer.
package translations

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/schema"
)

// Side is one of the two corpora.
type Side struct {
	Terms     *counts.Terms
	Documents *counts.Documents
	// Hidden terms are in no pair.
	Hidden map[uint32]bool
}

// Table counts the partners of one term at a time. So it holds a number for each of the first
// side's postings, and never the table of term × term, of which even the cells that occur can be billions.
type Table struct {
	from, with Side
	// twins holds the second side's documents whose ids the first has.
	twins []counts.Ref
	// holders lists, for each term of the first side, the twins of the documents that have it.
	holders [][]uint32
	// withHolders counts the twins that have each term of the second side.
	withHolders []uint32

	// both counts the holders that each term of the second side shares with the last term counted. met lists those that share any.
	both, met []uint32
	postings  []bag.Posting
}

// New matches the documents of two sides by id.
func New(from, with Side) *Table {
	t := &Table{
		from: from, with: with, holders: make([][]uint32, from.Terms.Slots()),
		withHolders: make([]uint32, with.Terms.Slots()), both: make([]uint32, with.Terms.Slots()),
	}
	for ref := range from.Documents.All() {
		twin, found := with.Documents.WithID(ref.ID())
		if !found {
			continue
		}
		for _, p := range t.postingsOf(ref) {
			t.holders[p.Term] = append(t.holders[p.Term], uint32(len(t.twins)))
		}
		for _, p := range t.postingsOf(twin) {
			t.withHolders[p.Term]++
		}
		t.twins = append(t.twins, twin)
	}
	return t
}

func (t *Table) postingsOf(ref counts.Ref) []bag.Posting {
	t.postings = ref.Postings(t.postings[:0])
	return t.postings
}

// partners returns a term's best partners: at most top of them, or all if that is 0.
func (t *Table) partners(term uint32, top int) (pairs []schema.TranslationPair) {
	for _, twin := range t.holders[term] {
		for _, p := range t.postingsOf(t.twins[twin]) {
			if t.both[p.Term]++; t.both[p.Term] == 1 {
				t.met = append(t.met, p.Term)
			}
		}
	}
	best := topk.New(top, byTerm(t.with.Terms))
	for _, other := range t.met {
		if !t.with.Hidden[other] {
			best.Add(int(other), aizawa.Translation(t.both[other], uint32(len(t.holders[term])), t.withHolders[other], len(t.twins)))
		}
	}
	for _, entry := range best.Best() {
		name, with := t.from.Terms.Name(term), t.with.Terms.Name(uint32(entry.Item))
		pairs = append(pairs, schema.TranslationPair{
			Term: name.Term, Display: name.Display, WithTerm: with.Term, WithDisplay: with.Display, Score: entry.Score, Documents: t.both[entry.Item],
		})
	}
	for _, other := range t.met {
		t.both[other] = 0
	}
	t.met = t.met[:0]
	return pairs
}

func byTerm(terms *counts.Terms) func(a, b int) int {
	return func(a, b int) int { return strings.Compare(terms.Name(uint32(a)).Term, terms.Name(uint32(b)).Term) }
}

// Of returns the best partners of one term of the first side.
func (t *Table) Of(term string, top int) *schema.Translations {
	id, held := t.from.Terms.ID(term)
	if !held || len(t.holders[id]) == 0 {
		return t.reply(nil, "no document that has a translation holds the word")
	}
	return t.reply(t.partners(id, top), "no term of the other corpus goes with the word more often than by chance")
}

// Best returns each term's best partner, for the top terms with the strongest, or for all if top is 0.
func (t *Table) Best(ctx context.Context, top int) (*schema.Translations, error) {
	// No partner beats one that has the same holders. So terms are tried by that bound, until none can reach the list.
	var bounds []topk.Entry
	for term, holders := range t.holders {
		if n := uint32(len(holders)); n > 0 && !t.from.Hidden[uint32(term)] {
			bounds = append(bounds, topk.Entry{Item: term, Score: aizawa.Translation(n, n, n, len(t.twins))})
		}
	}
	slices.SortFunc(bounds, func(a, b topk.Entry) int { return cmp.Compare(b.Score, a.Score) })
	best, partnerOf := topk.New(top, byTerm(t.from.Terms)), map[int]schema.TranslationPair{}
	for _, bound := range bounds {
		if bound.Score < best.Floor() {
			break
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for _, pair := range t.partners(uint32(bound.Item), 1) {
			partnerOf[bound.Item] = pair
			best.Add(bound.Item, pair.Score)
		}
	}
	var pairs []schema.TranslationPair
	for _, entry := range best.Best() {
		pairs = append(pairs, partnerOf[entry.Item])
	}
	return t.reply(pairs, "no two terms go together more often than by chance, which takes documents that differ"), nil
}

// reply gives an empty list a reason, which is ifNone unless there is a plainer one.
func (t *Table) reply(pairs []schema.TranslationPair, ifNone string) *schema.Translations {
	reply := &schema.Translations{Documents: len(t.twins), Pairs: pairs}
	switch {
	case len(pairs) > 0:
	case t.from.Documents.Len() == 0:
		reply.Reason = "the corpus has no document, or the filter chooses none"
	case len(t.twins) == 0:
		reply.Reason = "the corpora share no id: feed a document and its translation with the same one"
	default:
		reply.Reason = ifNone
	}
	return reply
}
