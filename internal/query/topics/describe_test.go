package topics_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// twoEnds has two rows of squared length 19 whose product is 16. So σ² is 35 and 3,
// and the second topic sets one row against the other.
const twoEnds = `{"id":"left","text":"both both both both a b c","label":"l","meta":{"n":1}}
{"id":"right","text":"both both both both x y z"}`

func unweightedView(t *testing.T, lines string) (*topics.View, *analysis.Analyzer) {
	t.Helper()
	snapshot, analyzer := testbed.CountLines(t, lines)
	options := lsi.Options{Scheme: lsi.Scheme{Weighting: lsi.None, MinDF: 1}, Rank: lsi.Rank{Fixed: 5}}
	model, err := topics.Fit(t.Context(), snapshot, "", topics.Bounds{}, lsi.Fit, options)
	testbed.Must(t, err)
	view, err := model.View(t.Context(), snapshot, 1)
	testbed.Must(t, err)
	return view, analyzer
}

func TestATopicShowsBothEnds(t *testing.T) {
	view, analyzer := unweightedView(t, twoEnds)
	topics, err := topics.Describe(t.Context(), view, analyzer, testbed.Query[schema.TopicsQuery](t, `{"top":4,"exclude_terms":["a"]}`))
	testbed.Must(t, err)
	if topics.Rank != 2 || !strings.Contains(topics.Reason, "rank 2") || math.Abs(topics.Topics[1].SingularValue-math.Sqrt(3)) > 1e-5 {
		t.Fatalf("got %+v", topics)
	}
	if first := topics.Topics[0].Terms; len(first) != 4 || first[0].Term != "both" || math.Abs(first[0].Loading-8/math.Sqrt(70)) > 1e-5 {
		t.Errorf("a topic with one end has the terms %+v", first)
	}
	ends := map[bool][]string{}
	for _, term := range topics.Topics[1].Terms {
		ends[term.Loading > 0] = append(ends[term.Loading > 0], term.Term)
	}
	for _, hit := range topics.Topics[1].Documents {
		if want := math.Sqrt(1.5 / 19); math.Abs(math.Abs(hit.Score)-want) > 1e-5 {
			t.Errorf("%s has the cosine %g, want ±%g", hit.ID, hit.Score, want)
		}
		ends[hit.Score > 0] = append(ends[hit.Score > 0], hit.ID)
	}
	got := []string{strings.Join(ends[true], " "), strings.Join(ends[false], " ")}
	if slices.Sort(got); !slices.Equal(got, []string{"b c left", "x y right"}) {
		t.Errorf("the ends are %q", got)
	}
}

func TestNeighboursByHand(t *testing.T) {
	view, analyzer := unweightedView(t, twoEnds)
	similar, err := search.Nearest(view, "right", 0)
	testbed.Must(t, err)
	if hits := similar.Hits; len(hits) != 1 || math.Abs(hits[0].Score-16.0/19) > 1e-5 || string(hits[0].Meta) != `{"n":1}` || hits[0].Labels[0] != "l" {
		t.Errorf("similar: %+v", hits)
	}
	related, err := topics.NearestTerms(view, analyzer, schema.RelatedQuery{Term: "a", ExcludeTerms: []string{"b"}}, 0)
	testbed.Must(t, err)
	if terms := related.Terms; len(terms) != 2 || terms[0].Term != "c" || terms[1].Term != "both" || math.Abs(terms[1].Score-math.Sqrt(0.5)*2/(2+1)) > 1e-5 {
		t.Errorf("related: %+v", terms)
	}
}

func TestAMapKeepsItsSampleAsTheCorpusGrows(t *testing.T) {
	sample := func(documents int) (ids []string) {
		var lines strings.Builder
		for i := range documents {
			fmt.Fprintf(&lines, `{"id":"%d","text":"w%d"}`+"\n", i, i%3)
		}
		view, _ := unweightedView(t, lines.String()+`{"id":"empty","text":""}`)
		placed, err := topics.Place(view, schema.MapQuery{Sample: 20}, nil)
		if err != nil || len(placed.Points) != 20 || len(placed.Axes) != 2 || placed.Axes[0].ID != 2 {
			t.Fatalf("got %+v, %v", placed, err)
		}
		for _, point := range placed.Points {
			ids = append(ids, point.ID)
		}
		return ids
	}
	before := sample(200)
	if kept := slices.DeleteFunc(sample(203), func(id string) bool { return !slices.Contains(before, id) }); len(kept) < 17 {
		t.Errorf("three new documents left only %v of %v", kept, before)
	}
}
