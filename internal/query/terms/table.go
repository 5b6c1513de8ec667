package terms

import (
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// table is a units × terms table of counts, where a unit is a document or a category.
type table struct {
	terms *counts.Terms
	// units is N, and tokens is F.
	units, tokens uint64
}

func checkUnit(scope schema.Scope) error {
	return query.CheckChoice("unit", scope.Unit, schema.UnitDocument, schema.UnitCategory)
}

func documentTable(snapshot *counts.Snapshot) table {
	return table{terms: snapshot.Terms, units: snapshot.Tally.Documents, tokens: snapshot.Tally.Tokens}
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
		return categoryTable(snapshot.Categories, snapshot.Terms)
	}
	return documentTable(snapshot)
}
