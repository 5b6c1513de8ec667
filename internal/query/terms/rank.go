package terms

import (
	"cmp"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// candidates are the terms being ranked: all of a table, or those of one of its units.
type candidates struct {
	table  table
	ids    []uint32
	counts []uint64
	// unitTokens is the unit's f_dj, and 0 for the whole table.
	unitTokens uint64
}

func (t table) allTerms() candidates { return t.termsFrom(1) }

// termsFrom returns the terms that occur at least this often, and at least once.
func (t table) termsFrom(frequency uint64) candidates {
	frequency = max(frequency, 1)
	c := candidates{table: t}
	if frequency == 1 {
		c.ids, c.counts = make([]uint32, 0, t.terms.Slots()), make([]uint64, 0, t.terms.Slots())
	}
	for id, sums := range t.terms.AtLeast(frequency) {
		c.ids, c.counts = append(c.ids, id), append(c.counts, sums.Frequency)
	}
	return c
}

// contenders returns terms among which are the best n under [aizawa.Linear], by either measure.
// No information passes ln(max(F, N)), so a rare term cannot match the nth best of the common ones.
func (t table) contenders(measure string, n int) candidates {
	const commonPerWanted = 100
	common := t.tokens / uint64(commonPerWanted*n)
	c := t.termsFrom(common)
	if len(c.ids) < n {
		return t.allTerms()
	}
	scores := c.scores(measure, aizawa.Linear)
	slices.Sort(scores)
	least := uint64(scores[len(scores)-n] * float64(t.tokens) / math.Log(float64(max(t.tokens, t.units, 2))))
	if least < common {
		return t.termsFrom(least)
	}
	return c
}

// scores returns probability × information for each candidate.
func (c candidates) scores(measure string, probability aizawa.Probability) []float64 {
	scores := probability.Of(c.counts, c.table.tokens)
	for i, id := range c.ids {
		switch sums := c.table.terms.Sums(id); {
		case scores[i] == 0: // A negative information would make it -0.
		case measure == schema.MeasureTFIDF:
			scores[i] *= aizawa.IDF(sums.Documents, c.table.units)
		case c.unitTokens > 0:
			scores[i] *= aizawa.CellInformation(c.counts[i], sums.Frequency, c.unitTokens, c.table.tokens)
		default:
			scores[i] *= aizawa.KLI(sums.S(), sums.Frequency, c.table.tokens)
		}
	}
	return scores
}

// best returns the top of the ranking, without the hidden terms.
func (c candidates) best(scores []float64, top int, hidden map[uint32]bool) []schema.Term {
	wanted := 0
	if top > 0 && top < len(scores) {
		wanted = top + len(hidden)
	}
	order := topk.Of(scores, wanted, func(i int) string { return c.table.terms.Name(c.ids[i]).Term })
	terms := make([]schema.Term, 0, min(len(order), cmp.Or(top, len(order))))
	for _, i := range order {
		if id := c.ids[i]; !hidden[id] && (top == 0 || len(terms) < top) {
			name := c.table.terms.Name(id)
			terms = append(terms, schema.Term{
				Term: name.Term, Display: name.Display, Score: scores[i],
				Frequency: c.counts[i], Documents: c.table.terms.Sums(id).Documents,
			})
		}
	}
	return terms
}

// termsScope returns the scope of a query, in which naming a category implies the category table.
func termsScope(q schema.TermsQuery) schema.Scope {
	if q.Category != nil {
		q.Unit = schema.UnitCategory
	}
	return q.Scope
}

// Rank ranks the terms of the corpus, of a category or of a document. The snapshot has just the documents of the request's filter and tag.
func Rank(snapshot *counts.Snapshot, analyzer *analysis.Analyzer, q schema.TermsQuery) (*schema.Terms, error) {
	top, topErr := query.Top(q.List)
	probability, probabilityErr := probabilityOf(q)
	err := cmp.Or(topErr, probabilityErr, checkUnit(q.Scope), query.CheckChoice("measure", q.Measure, schema.MeasureTFKLI, schema.MeasureTFIDF))
	if err != nil {
		return nil, err
	}
	measure := cmp.Or(q.Measure, schema.MeasureTFKLI)
	hidden := query.Excluded(snapshot.Terms, analyzer, q.ExcludeTerms)
	var ranked candidates
	if q.Document == nil && q.Category == nil && probability == aizawa.Linear && top > 0 && top < snapshot.Terms.Slots() {
		ranked = scopeTable(snapshot, q.Scope).contenders(measure, top+len(hidden))
	} else if ranked, err = candidatesOf(snapshot, q); err != nil {
		return nil, err
	}
	return &schema.Terms{Measure: measure, Terms: ranked.best(ranked.scores(measure, probability), top, hidden)}, nil
}

func probabilityOf(q schema.TermsQuery) (aizawa.Probability, error) {
	p := aizawa.Probability{Discount: q.Discount, TF: cmp.Or(q.TF, schema.TFLinear), Draws: 1}
	if q.Draws != nil {
		p.Draws = float64(*q.Draws)
	}
	switch {
	case !(p.Draws > 0):
		return p, schema.Errorf(schema.CodeBadRequest, "draws is %g: give a positive number, or inf", p.Draws)
	case !(p.Discount >= 0) || math.IsInf(p.Discount, 0):
		return p, schema.Errorf(schema.CodeBadRequest, "discount is %g: give 0 or a positive number", p.Discount)
	}
	return p, query.CheckChoice("tf", q.TF, schema.TFLinear, schema.TFSqrt, schema.TFLog, schema.TFFlat)
}

func candidatesOf(snapshot *counts.Snapshot, q schema.TermsQuery) (candidates, error) {
	switch scope := termsScope(q); {
	case q.Document != nil && scope.Unit == schema.UnitCategory:
		return candidates{}, schema.Errorf(schema.CodeBadRequest, "a document is not in the category table: give either document, or category or unit")
	case q.Document != nil:
		ref, found := snapshot.Documents.WithID(string(*q.Document))
		if !found {
			return candidates{}, query.NoDocument(string(*q.Document))
		}
		c := candidates{table: documentTable(snapshot), unitTokens: ref.Tokens()}
		for _, p := range ref.Postings(nil) {
			c.ids, c.counts = append(c.ids, p.Term), append(c.counts, uint64(p.Count))
		}
		return c, nil
	case q.Category != nil:
		categories := snapshot.Categories
		category, found := categories.Find(string(*q.Category))
		if !found {
			return candidates{}, query.NoCategory(string(*q.Category), filter.NearLabels(categories.Labels(), string(*q.Category)))
		}
		return candidates{categoryTable(categories, snapshot.Terms), category.Terms, category.Counts, category.Tokens}, nil
	default:
		return scopeTable(snapshot, scope).allTerms(), nil
	}
}
