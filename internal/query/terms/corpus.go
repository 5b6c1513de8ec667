package terms

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// Totals returns the corpus's totals. The mutual information is the sum of every term's tfkli (Eq. 16).
func Totals(snapshot *counts.Snapshot) *schema.Stats {
	tally := snapshot.Tally
	return &schema.Stats{
		Documents: tally.Documents, Terms: tally.Terms, Tokens: tally.Tokens, Categories: tally.Categories, Written: tally.NextRow,
		Rejected: tally.Rejected, Duplicates: tally.Duplicates, Late: tally.Late, OversizedTerms: tally.OversizedTerms, Gaps: tally.Gaps,
		ErasedLabels: tally.ErasedLabels, UnknownRelabels: tally.UnknownRelabels, LastUnknownRelabel: tally.LastUnknownRelabel,
		MutualInformation: floats.SumCompensated(documentTable(snapshot).allTerms().scores(schema.MeasureTFKLI, aizawa.Linear)),
	}
}

// RankDocuments ranks documents, or categories, by their feature quantity (Eq. 15).
func RankDocuments(snapshot *counts.Snapshot, q schema.DocumentsQuery) (*schema.Documents, error) {
	top, err := query.Top(q.List)
	if err = cmp.Or(err, checkUnit(q.Scope)); err != nil {
		return nil, err
	}
	if q.Unit == schema.UnitCategory {
		return categoryQuantities(snapshot.Categories, snapshot.Terms, top), nil
	}
	table, refs := documentTable(snapshot), slices.Collect(snapshot.Documents.All())
	scores := make([]float64, len(refs))
	var postings []bag.Posting
	for i, ref := range refs {
		var sum quantitySum
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			sum.add(uint64(p.Count), table.terms.Sums(p.Term).Frequency, ref.Tokens(), table.tokens)
		}
		scores[i] = sum.over(table.tokens)
	}
	reply := new(schema.Documents)
	for _, i := range topk.Of(scores, top, func(i int) string { return refs[i].ID() }) {
		document := refs[i].Document()
		reply.Documents = append(reply.Documents,
			schema.DocumentScore{ID: document.ID, Score: scores[i], Tokens: uint64(document.Tokens), Preview: document.Preview})
	}
	return reply, nil
}

func categoryQuantities(categories counts.Categories, terms *counts.Terms, top int) *schema.Documents {
	table, scores := categoryTable(categories, terms), make([]float64, len(categories))
	for i, category := range categories {
		var sum quantitySum
		for at, term := range category.Terms {
			sum.add(category.Counts[at], table.terms.Sums(term).Frequency, category.Tokens, table.tokens)
		}
		scores[i] = sum.over(table.tokens)
	}
	reply := new(schema.Documents)
	for _, i := range topk.Of(scores, top, func(i int) string { return categories[i].Label }) {
		reply.Documents = append(reply.Documents, schema.DocumentScore{ID: categories[i].Label, Score: scores[i], Tokens: categories[i].Tokens})
	}
	return reply
}

// quantitySum adds up Eq. 19 over the cells of one unit. It rounds each cell to
// a fixed grid and adds integers, so that the same words in another order tie exactly.
type quantitySum struct{ whole, fraction int64 }

const fractionUnit = 1 << 38

func (s *quantitySum) add(cell, row, column, total uint64) {
	weighted := float64(cell) * aizawa.CellInformation(cell, row, column, total)
	whole := int64(weighted)
	s.whole, s.fraction = s.whole+whole, s.fraction+int64((weighted-float64(whole))*fractionUnit)
}

// over divides by F. The quantity is a divergence, so only rounding can take it below zero.
func (s quantitySum) over(total uint64) float64 {
	return max(0, (float64(s.whole)+float64(s.fraction)/fractionUnit)/float64(max(total, 1)))
}

// CompareMeasures returns the paper's Figure 2: tf-idf against tfkli, by term frequency.
func CompareMeasures(snapshot *counts.Snapshot, q schema.CompareQuery) (*schema.Comparison, error) {
	top, err := query.Top(q.List)
	if err = cmp.Or(err, checkUnit(q.Scope)); err != nil {
		return nil, err
	}
	all := scopeTable(snapshot, q.Scope).allTerms()
	classes, correlation := aizawa.Compare(all.counts,
		all.scores(schema.MeasureTFIDF, aizawa.Linear), all.scores(schema.MeasureTFKLI, aizawa.Linear))
	if top > 0 {
		classes = classes[:min(top, len(classes))]
	}
	reply := &schema.Comparison{Correlation: correlation}
	for _, class := range classes {
		reply.Frequencies = append(reply.Frequencies, schema.FrequencyClass(class))
	}
	return reply, nil
}
