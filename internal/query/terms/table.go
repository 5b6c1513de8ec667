package terms

import (
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// table is a units × terms table of counts, where a unit is a document or a category.
type table struct {
	terms *counts.Terms
	// units is N, and tokens is F.
	units, tokens uint64
}

// checkScope also refuses a tag whose category table, which is built for each query, would be too large.
func checkScope(snapshot *counts.Snapshot, scope schema.Scope) error {
	if scope.Tag != "" && scope.Unit == schema.UnitCategory {
		tagged := query.Tagged(snapshot, scope.Tag)
		return counts.Categories{}.CheckRoom(tagged, tagged, snapshot.Terms.Slots())
	}
	return checkUnit(scope)
}

func checkUnit(scope schema.Scope) error {
	return query.CheckChoice("unit", scope.Unit, schema.UnitDocument, schema.UnitCategory)
}

func categoriesOf(snapshot *counts.Snapshot, tag string) counts.Categories {
	if tag == "" {
		return snapshot.Categories
	}
	none := func(func(counts.Ref) bool) {}
	return counts.Categories{}.With(query.Tagged(snapshot, tag), none, snapshot.Terms.Slots())
}

// documentTable costs nothing for the whole corpus, and a pass over the postings for a tag.
func documentTable(snapshot *counts.Snapshot, tag string) table {
	if tag == "" {
		return table{terms: snapshot.Terms, units: snapshot.Tally.Documents, tokens: snapshot.Tally.Tokens}
	}
	t, sums := table{}, make([]counts.Sums, snapshot.Terms.Slots())
	var postings []bag.Posting
	for ref := range query.Tagged(snapshot, tag) {
		t.units, t.tokens = t.units+1, t.tokens+ref.Tokens()
		length := counts.LengthOf(ref.Tokens())
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			sums[p.Term].Add(uint64(p.Count), length)
		}
	}
	t.terms = snapshot.Terms.WithSums(sums)
	return t
}

// categoryTable treats each category as one document: the paper's D2.
func categoryTable(categories counts.Categories, terms *counts.Terms) table {
	t, sums := table{units: uint64(len(categories))}, make([]counts.Sums, terms.Slots())
	for _, category := range categories {
		t.tokens += category.Tokens
		length := counts.LengthOf(category.Tokens)
		for i, term := range category.Terms {
			sums[term].Add(category.Counts[i], length)
		}
	}
	t.terms = terms.WithSums(sums)
	return t
}

func scopeTable(snapshot *counts.Snapshot, scope schema.Scope) table {
	if scope.Unit == schema.UnitCategory {
		return categoryTable(categoriesOf(snapshot, scope.Tag), snapshot.Terms)
	}
	return documentTable(snapshot, scope.Tag)
}
