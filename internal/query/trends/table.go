package trends

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/schema"
)

// period counts the documents that hold each term. A term counts once in a
// document, so that no single document makes a trend.
type period struct {
	holders   []uint32 // by term id
	cells     uint64   // the sum of holders
	terms     int      // with any holder
	documents int
}

func (p *period) add(postings []bag.Posting) {
	for _, posting := range postings {
		if p.holders[posting.Term]++; p.holders[posting.Term] == 1 {
			p.terms++
		}
	}
	p.cells += uint64(len(postings))
	p.documents++
}

func (p *period) remove(postings []bag.Posting) {
	for _, posting := range postings {
		if p.holders[posting.Term]--; p.holders[posting.Term] == 0 {
			p.terms--
		}
	}
	p.cells -= uint64(len(postings))
	p.documents--
}

// table is term × period.
type table struct {
	recent, past period
	terms        *counts.Terms
	postings     []bag.Posting
}

func newTable(terms *counts.Terms) *table {
	return &table{recent: period{holders: make([]uint32, terms.Slots())}, past: period{holders: make([]uint32, terms.Slots())}, terms: terms}
}

// divide returns the table whose recent period holds the documents from start on, and those documents.
func divide(s *counts.Snapshot, start int64) (*table, []counts.Ref) {
	t, recent := newTable(s.Terms), slices.Collect(s.Documents.Since(start).All())
	for _, ref := range recent {
		t.recent.add(t.read(ref))
	}
	t.past.documents = int(s.Tally.Documents) - len(recent)
	for id, sums := range s.Terms.All() {
		if holders := sums.Documents - t.recent.holders[id]; holders > 0 {
			t.past.holders[id] = holders
			t.past.cells += uint64(holders)
			t.past.terms++
		}
	}
	return t, recent
}

// read returns a document's postings, valid until the next call.
func (t *table) read(ref counts.Ref) []bag.Posting {
	t.postings = ref.Postings(t.postings[:0])
	return t.postings
}

// exceeds reports whether a term's share of the recent period is more than factor times its share of the past.
func (t *table) exceeds(id uint32, factor float64) bool {
	return float64(t.recent.holders[id])*float64(t.past.cells) > factor*float64(t.past.holders[id])*float64(t.recent.cells)
}

// information returns Eq. 19's logarithm for a term's cell in one period: ln(count/expected).
func (t *table) information(id uint32, p *period) float64 {
	return aizawa.CellInformation(uint64(p.holders[id]), t.row(id), p.cells, t.recent.cells+t.past.cells)
}

func (t *table) row(id uint32) uint64 {
	return uint64(t.recent.holders[id]) + uint64(t.past.holders[id])
}

// score ranks a term that n recent documents hold:
//
//	ln(1 + n) · ln(n/expected)
//
// With n in place of its logarithm, the commonest words would lead on the slightest rise.
func (t *table) score(id uint32) float64 {
	return math.Log1p(float64(t.recent.holders[id])) * t.information(id, &t.recent)
}

// evidence returns the feature quantity of a term's row, times the table's sum:
//
//	Σ_periods count · ln(count/expected)
//
// By Chernoff's bound, documents that fell into the periods at random would
// give a rise as great with a probability below exp(−evidence).
func (t *table) evidence(id uint32) float64 {
	return max(0, float64(t.recent.holders[id])*t.information(id, &t.recent)+float64(t.past.holders[id])*t.information(id, &t.past))
}

// trend describes a term that has risen, but for its examples and series.
func (t *table) trend(id uint32) schema.Trend {
	return schema.Trend{
		Term: t.terms.Name(id).Term, Display: t.terms.Name(id).Display, Score: t.score(id), Recent: t.recent.holders[id],
		Expected: float64(t.row(id)) * float64(t.recent.cells) / float64(t.recent.cells+t.past.cells), Evidence: t.evidence(id),
		Usual: new(float64(t.past.holders[id]) * float64(t.recent.cells) / float64(max(t.past.cells, 1))),
	}
}

// ranked returns the top of these terms by score, or all of them if top is 0. Those in very few documents come last.
func (t *table) ranked(ids []uint32, top int) []uint32 {
	scores := make([]float64, len(ids))
	for i, id := range ids {
		if scores[i] = t.score(id); t.recent.holders[id] < leastToLead {
			scores[i] = -1 / scores[i] // After all the others, in their own order.
		}
	}
	var best []uint32
	for _, i := range topk.Of(scores, top, func(i int) string { return t.terms.Name(ids[i]).Term }) {
		best = append(best, ids[i])
	}
	return best
}
