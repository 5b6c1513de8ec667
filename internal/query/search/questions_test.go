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

func TestAWordIsFoundHoweverItIsWritten(t *testing.T) {
	s := site.Start(t)
	site.Post[struct{}](s, "docs", `{"id":"who","text":"Who told us? The WHO told the US"}
{"id":"stop","text":"who told us"}
{"id":"shout","text":"WHO TOLD US"}
{"id":"sharp","text":"C# at the café"}
{"id":"cat","text":"我的猫"}
{"id":"dog","text":"我的狗 https://a.org/猫"}
{"id":"school","text":"학교들에서는 학교생활 대학교"}
{"id":"college","text":"학교생활 대학교"}`)
	for word, want := range map[string]string{
		"WHO": "Who told us? The [WHO] told the US", "US": "Who told us? The WHO told the [US]",
		"c#": "[C#] at the café", "cafe": "C# at the [café]", "猫": "我[的猫]", "학교": "[학교들에서는] 학교생활 대학교",
	} {
		for _, key := range []string{"text", "where"} {
			got := site.Post[schema.Search](s, "search", fmt.Sprintf(`{"mode":"bm25",%q:%q}`, key, word))
			if len(got.Hits) != 1 || marked(got.Hits[0]) != want || len(got.Suggestions) > 0 || got.Warning != "" {
				t.Errorf("the %s %s gives %+v, and should give %q", key, word, got, want)
			}
		}
	}
	if got := site.Post[schema.Search](s, "search", `{"where":"\"WHO told us\""}`); got.Total != 3 {
		t.Errorf("a phrase, in which case does not matter, chooses %d documents", got.Total)
	}
}

func TestTheFormsOfAKoreanNounWeighAsOneWord(t *testing.T) {
	s := site.Start(t)
	site.Post[struct{}](s, "docs", `{"id":"a","text":"학교에 학교를"}
{"id":"b","text":"학교 elm"}
{"id":"c","text":"oak oak"}
{"id":"d","text":"oak elm"}`)
	scores := func(text string) (scores []float64) {
		for _, hit := range site.Post[schema.Search](s, "search", `{"mode":"bm25","text":"`+text+`"}`).Hits {
			scores = append(scores, hit.Score)
		}
		return scores
	}
	if got, want := scores("학교"), scores("oak"); len(got) != 2 || !slices.Equal(got, want) {
		t.Errorf("the noun scores %v, and a word with the same counts %v", got, want)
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
