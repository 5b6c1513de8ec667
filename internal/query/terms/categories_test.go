package terms_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// The whole ranking of one category sums the table afresh and skips no term.
func TestARankerThatFollowsEditsEqualsEachCategorysWholeRanking(t *testing.T) {
	random, settings := rand.New(rand.NewPCG(3, 4)), testbed.Settings(t, "news")
	analyzer, err := batch.NewAnalyzer(settings)
	testbed.Must(t, err)
	commit, ranker := testbed.Commits(t, settings), new(terms.CategoryRanker)
	var snapshots []*counts.Snapshot
	for round := range 400 {
		snapshots = append(snapshots, commit(testbed.Lines([]testbed.Edit{testbed.RandomEdit(random, 1+round/4)})))
		snapshot, top := snapshots[max(round-random.IntN(3), 0)], 1+random.IntN(8) // A query may be a commit or two behind.
		reply, err := ranker.Rank(snapshot, analyzer, schema.CategoriesQuery{List: schema.List{Top: &top}})
		if testbed.Must(t, err); len(reply.Categories) != len(snapshot.Categories) {
			t.Fatalf("round %d has %d categories, want %d", round, len(reply.Categories), len(snapshot.Categories))
		}
		for _, category := range reply.Categories {
			whole, err := terms.Rank(snapshot, analyzer, schema.TermsQuery{List: schema.List{Top: new(0)}, Category: new(schema.Name(category.Label))})
			if testbed.Must(t, err); !reflect.DeepEqual(category.Terms, query.First(whole.Terms, top)) {
				t.Fatalf("round %d: %s has %v, want %v", round, category.Label, category.Terms, query.First(whole.Terms, top))
			}
		}
	}
}
