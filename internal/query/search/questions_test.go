package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/schema"
)

// marked returns a hit's passage with its matches in brackets.
func marked(hit schema.Hit) (text string) {
	for _, piece := range hit.Passage {
		if piece.Match {
			piece.Text = "[" + piece.Text + "]"
		}
		text += piece.Text
	}
	return text
}

func TestAPassageMarksTheMatchesAsTheyWereWritten(t *testing.T) {
	s, filler := site.Start(t), strings.Repeat("Nothing happened at the dépôt. ", 40)
	site.Post[struct{}](s, "docs", `{"id":"title","title":"Storms","text":"The harbour is NOT, alas, working; not working!"}
{"id":"wide","text":"Ｆｅｒｒｉｅｓ and ﬁsh, by the ferry"}
{"id":"han","text":"明天北京大学开学"}
{"id":"long","text":"Luggage, luggage. `+filler+`My LUGGAGE was lost. `+filler+`"}`)
	for request, want := range map[string]string{
		`"where":"storm harb* -zebra"`: "[Storms] — The [harbour] is NOT, alas, working; not working!",
		`"where":"\"not working\""`:    "Storms — The harbour is NOT, alas, working; [not working]!",
		`"text":"ferry fish"`:          "[Ｆｅｒｒｉｅｓ] and [ﬁsh], by the [ferry]",
		`"text":"北京大学"`:                "明天[北京大学]开学",
		`"where":"id:wide"`:            "Ｆｅｒｒｉｅｓ and ﬁsh, by the ferry",
	} {
		if hits := site.Post[schema.Search](s, "search", `{"mode":"bm25",`+request+`}`).Hits; len(hits) != 1 || marked(hits[0]) != want {
			t.Errorf("%s gives %+v, and should give %q", request, hits, want)
		}
	}
	hit := site.Post[schema.Search](s, "search", `{"mode":"bm25","text":"lost luggage"}`).Hits[0]
	text := marked(hit)
	if length := utf8.RuneCountInString(text); !strings.Contains(text, "dépôt. My [LUGGAGE] was [lost]. Nothing") || length < 250 || length > 310 || !hit.CutBefore || !hit.CutAfter {
		t.Errorf("the passage should be about 300 characters around both words, and is %+v", hit)
	}
	if got := site.Post[schema.Search](s, "search", `{"mode":"bm25","text":"lugage harbour"}`); len(got.Suggestions) != 1 || !strings.EqualFold(got.Suggestions[0], "luggage") {
		t.Errorf("the suggestions are %q", got.Suggestions)
	}
}

func TestPagesOfAListJoinUpNewestFirst(t *testing.T) {
	s := site.Start(t)
	const documents = 60
	byTime := make([]string, documents)
	for i := range documents {
		at := i * 37 % documents
		site.Post[struct{}](s, "docs", fmt.Sprintf(`{"id":"d%d","time":%d,"text":"w%d"}`, i, 1e9+at, i%3))
		if i%3 != 0 {
			byTime[documents-1-at] = fmt.Sprint("d", i)
		}
		if i%20 == 19 { // A query waits for a commit, so there are several segments, whose times overlap.
			site.Post[schema.Stats](s, "stats", `{}`)
		}
	}
	want := slices.DeleteFunc(byTime, func(id string) bool { return id == "" })
	var got []string
	for offset := 0; offset < documents; offset += 7 {
		page := site.Post[schema.Search](s, "search", fmt.Sprintf(`{"where":"-w0","top":7,"offset":%d}`, offset))
		if page.Total != len(want) {
			t.Errorf("the total is %d at offset %d, and should be %d", page.Total, offset, len(want))
		}
		for _, hit := range page.Hits {
			got = append(got, hit.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages hold\n%v\nand should hold\n%v", got, want)
	}
}
