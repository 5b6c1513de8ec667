package trends_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestAFollowerEqualsARecountOfEachSnapshot(t *testing.T) {
	const recent = time.Hour
	random, follower := rand.New(rand.NewPCG(5, 6)), new(trends.Follower)
	commit, now, listed := testbed.Commits(t, testbed.Settings(t, "test")), epoch.Unix(), 0
	var all []*counts.Snapshot
	for round := range 150 {
		size := 1 + random.IntN(20)
		if round%40 == 5 {
			size = 700 // Enough for the segment's inverted lists to be used.
		}
		edits := make([]testbed.Edit, size)
		for i := range edits {
			if edits[i] = testbed.RandomEdit(random, 50+30*round+2*size); edits[i].Text != nil {
				edits[i].Time = now - int64(random.IntN(1+random.IntN(30_000))) // Many come late.
			}
		}
		all, now = append(all, commit(testbed.Lines(edits))), now+int64(random.IntN(900))
		at := max(round-random.IntN(8)/7, 0) // A query may be a commit behind.
		got, err := follower.Rising(t.Context(), all[at], trends.Scope{}, recent, 0)
		testbed.Must(t, err)
		if got.PastDocuments > 0 {
			expectSame(t, outline(got), naiveOutline(all[at], recent))
		}
		listed += len(got.Terms)
	}
	if listed < 1000 {
		t.Errorf("only %d trends were compared", listed)
	}
}

// outline has a line for the periods, and then one for each trend, in the order of their terms.
func outline(reply *schema.Trends) []string {
	lines := []string{fmt.Sprint(reply.RecentDocuments, reply.PastDocuments)}
	for _, trend := range reply.Terms {
		lines = append(lines, fmt.Sprintf("%s %d %.6f %v of %v", trend.Term, trend.Recent, *trend.Usual, trend.Series, reply.Series.Documents))
	}
	slices.Sort(lines[1:])
	return lines
}

func naiveOutline(s *counts.Snapshot, recent time.Duration) []string {
	type period struct {
		holders          map[string]int
		documents, cells int
	}
	now, past := &period{holders: map[string]int{}}, &period{holders: map[string]int{}}
	series, documents := map[string]*[24]int{}, [24]int{}
	for ref := range s.Documents.All() {
		in, quartersAgo := past, int((s.Tally.Watermark-ref.Time())/(recent.Microseconds()/4))
		if quartersAgo < 4 {
			in = now
		}
		if in.documents++; quartersAgo < 24 {
			documents[23-quartersAgo]++
		}
		for _, posting := range ref.Postings(nil) {
			term := s.Terms.Name(posting.Term).Term
			in.holders[term]++
			in.cells++
			if series[term] == nil {
				series[term] = new([24]int)
			}
			if quartersAgo < 24 {
				series[term][23-quartersAgo]++
			}
		}
	}
	lines := []string{fmt.Sprint(now.documents, past.documents)}
	for term, holders := range now.holders {
		if holders >= 2 && holders*past.cells > past.holders[term]*now.cells {
			usual := float64(past.holders[term]) * float64(now.cells) / float64(past.cells)
			lines = append(lines, fmt.Sprintf("%s %d %.6f %v of %v", term, holders, usual, *series[term], documents))
		}
	}
	slices.Sort(lines[1:])
	return lines
}
