package terms

import (
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// table is a units × terms table of counts, where a unit is a document or a category.
type table struct {
	// sums is indexed by term id.
	sums []counts.Sums
	// units is N, and tokens is F.
	units, tokens uint64
}

// checkScope also refuses a tag whose category table, which is built for each query, would be too large.
func checkScope(snapshot *counts.Snapshot, scope schema.Scope) error {
	if scope.Tag != "" && scope.Unit == schema.UnitCategory {
		tagged := query.Tagged(snapshot, scope.Tag)
		return counts.Categories{}.CheckRoom(tagged, tagged, len(snapshot.Terms.Sums))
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
	return counts.Categories{}.With(query.Tagged(snapshot, tag), none, len(snapshot.Terms.Sums))
}

// documentTable costs nothing for the whole corpus, and a pass over the postings for a tag.
func documentTable(snapshot *counts.Snapshot, tag string) table {
	if tag == "" {
		return table{sums: snapshot.Terms.Sums, units: snapshot.Tally.Documents, tokens: snapshot.Tally.Tokens}
	}
	t := table{sums: make([]counts.Sums, len(snapshot.Terms.Sums))}
	var postings []bag.Posting
	for ref := range query.Tagged(snapshot, tag) {
		t.units, t.tokens = t.units+1, t.tokens+ref.Tokens()
		length := counts.LengthOf(ref.Tokens())
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			t.sums[p.Term].Add(uint64(p.Count), length)
		}
	}
	return t
}

// categoryTable treats each category as one document: the paper's D2.
func categoryTable(categories counts.Categories, slots int) table {
	t := table{sums: make([]counts.Sums, slots), units: uint64(len(categories))}
	for _, category := range categories {
		t.tokens += category.Tokens
		length := counts.LengthOf(category.Tokens)
		for i, term := range category.Terms {
			t.sums[term].Add(category.Counts[i], length)
		}
	}
	return t
}

func scopeTable(snapshot *counts.Snapshot, scope schema.Scope) table {
	if scope.Unit == schema.UnitCategory {
		return categoryTable(categoriesOf(snapshot, scope.Tag), len(snapshot.Terms.Sums))
	}
	return documentTable(snapshot, scope.Tag)
}
