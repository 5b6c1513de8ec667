package terms_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// handTable is small enough to score by hand. F is 16, and the empty document makes N 4.
//
//	      a  b  c  d  f_dj
//	1     3  1  .  .   4     x
//	2     .  1  3  .   4     x y
//	3     .  2  2  4   8     z
//	f_wi  3  4  5  4
//
// As categories, x is 1 + 2, y is 2 and z is 3, so that F is 20.
const handTable = `{"id": 1, "text": "a a a b", "labels": ["x"], "tags": ["t"]}
{"id": 2, "text": "b c c c", "labels": ["x", "y"], "tags": ["t"]}
{"id": 3, "text": "b b c c d d d d", "labels": ["z"]}
{"id": 4, "text": ""}`

var ln = math.Log

type scored struct {
	name  string
	score float64
}

func checkRanking(t *testing.T, what string, got, want []scored) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b scored) bool { return a.name == b.name && scalar.EqualWithinAbs(a.score, b.score, 1e-10) }) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func termScores(terms []schema.Term) (ranking []scored) {
	for _, term := range terms {
		ranking = append(ranking, scored{term.Term, term.Score})
	}
	return ranking
}

// tagged returns the snapshot that a request with this JSON is answered from.
func tagged(t *testing.T, whole *counts.Snapshot, query string) *counts.Snapshot {
	t.Helper()
	choice, err := filter.Filter{}.WithTag(testbed.Query[schema.TermsQuery](t, query).Tag).Choose(t.Context(), filter.Corpus{Snapshot: whole})
	testbed.Must(t, err)
	only, err := whole.Only(choice.Documents).Categorized()
	testbed.Must(t, err)
	return only
}

func TestTermsByHand(t *testing.T) {
	snapshot, analyzer := testbed.CountLines(t, handTable)
	ka, kc, kd := ln(4), 0.6*ln(2.4)+0.4*ln(0.8), ln(2) // b is spread as the tokens are, so its K is 0.
	roots := math.Sqrt(3) + 2 + math.Sqrt(5) + 2
	for query, want := range map[string][]scored{
		`{}`:                                   {{"a", 3 * ka / 16}, {"d", 4 * kd / 16}, {"c", 5 * kc / 16}, {"b", 0}},
		`{"measure": "tfidf"}`:                 {{"d", 4 * ln(4) / 16}, {"a", 3 * ln(4) / 16}, {"c", 5 * ln(2) / 16}, {"b", 4 * ln(4.0/3) / 16}},
		`{"measure": "tfidf", "draws": "inf"}`: {{"a", ln(4)}, {"d", ln(4)}, {"c", ln(2)}, {"b", ln(4.0 / 3)}},
		`{"draws": 2, "top": 2}`:               {{"a", (1 - 13.0*13/256) * ka}, {"d", (1 - 12.0*12/256) * kd}},
		`{"discount": 3}`:                      {{"c", 2 * kc / 16}, {"d", kd / 16}, {"a", 0}, {"b", 0}},
		`{"tf": "sqrt", "top": 1}`:             {{"a", math.Sqrt(3) / roots * ka}},
		`{"tf": "log", "top": 1}`:              {{"a", ln(4) / ln(4*5*6*5) * ka}},
		`{"tf": "flat", "top": 3}`:             {{"a", ka / 4}, {"d", kd / 4}, {"c", kc / 4}},

		`{"exclude_terms": ["a", "unknown"], "top": 2}`: {{"d", 4 * kd / 16}, {"c", 5 * kc / 16}},

		`{"document": 3}`:                       {{"d", 4 * ln(2) / 16}, {"b", 0}, {"c", 2 * ln(0.8) / 16}},
		`{"document": "1", "measure": "tfidf"}`: {{"a", 3 * ln(4) / 16}, {"b", ln(4.0/3) / 16}},
		`{"document": 4}`:                       nil,

		`{"category": "y"}`:                        {{"c", 3 * ln(15.0/8) / 20}, {"b", 0}},
		`{"category": "x", "measure": "tfidf"}`:    {{"a", 3 * ln(3) / 20}, {"b", 0}, {"c", 0}},
		`{"unit": "category", "top": 2}`:           {{"d", 4 * ln(2.5) / 20}, {"a", 3 * ln(2.5) / 20}},
		`{"tag": "t"}`:                             {{"a", 3 * ln(2) / 8}, {"c", 3 * ln(2) / 8}, {"b", 0}},
		`{"tag": "t", "category": "x", "top": 1}`:  {{"a", 3 * ln(1.5) / 12}},
		`{"tag": "t", "document": 2, "top": 1}`:    {{"c", 3 * ln(2) / 8}},
		`{"tag": "on nothing", "measure":"tfidf"}`: nil,
	} {
		terms, err := terms.Rank(tagged(t, snapshot, query), analyzer, testbed.Query[schema.TermsQuery](t, query))
		testbed.Must(t, err)
		checkRanking(t, query, termScores(terms.Terms), want)
	}
}

func TestWrongTermQueriesNameTheirKey(t *testing.T) {
	snapshot, analyzer := testbed.CountLines(t, handTable)
	for _, tc := range []struct{ query, code, mentions string }{
		{`{"top": -1}`, schema.CodeBadRequest, "top"},
		{`{"measure": "bm25"}`, schema.CodeBadRequest, "tfkli, tfidf"},
		{`{"tf": "cube"}`, schema.CodeBadRequest, "sqrt"},
		{`{"unit": "page"}`, schema.CodeBadRequest, "unit"},
		{`{"draws": 0}`, schema.CodeBadRequest, "draws"},
		{`{"draws": "nan"}`, schema.CodeBadRequest, "draws"},
		{`{"discount": -1}`, schema.CodeBadRequest, "discount"},
		{`{"document": 1, "category": "x"}`, schema.CodeBadRequest, "either"},
		{`{"document": 9}`, schema.CodeNotFound, `"9"`},
		{`{"document": 3, "tag": "t"}`, schema.CodeNotFound, `"3"`},
		{`{"category": "z", "tag": "t"}`, schema.CodeNotFound, `"z"`},
	} {
		_, err := terms.Rank(tagged(t, snapshot, tc.query), analyzer, testbed.Query[schema.TermsQuery](t, tc.query))
		if !schema.HasCode(err, tc.code) || !strings.Contains(err.Error(), tc.mentions) {
			t.Errorf("%s: got %v, want %s with %s", tc.query, err, tc.code, tc.mentions)
		}
	}
}

func documentScores(t *testing.T, snapshot *counts.Snapshot, query string) (ranking []scored) {
	t.Helper()
	reply, err := terms.RankDocuments(snapshot, testbed.Query[schema.DocumentsQuery](t, query))
	testbed.Must(t, err)
	for _, document := range reply.Documents {
		ranking = append(ranking, scored{document.ID, document.Score})
	}
	return ranking
}

func TestDocumentsByHand(t *testing.T) {
	snapshot, _ := testbed.CountLines(t, handTable)
	for query, want := range map[string][]scored{
		`{}`:           {{"1", 3 * ln(4) / 16}, {"2", 3 * ln(2.4) / 16}, {"3", (4*ln(2) + 2*ln(0.8)) / 16}, {"4", 0}},
		`{"tag": "t"}`: {{"1", 3 * ln(2) / 8}, {"2", 3 * ln(2) / 8}},
		`{"unit": "category"}`: {
			{"z", (4*ln(2.5) + 2*ln(5.0/8)) / 20}, {"x", (3*ln(2.5) + 3*ln(15.0/16)) / 20}, {"y", 3 * ln(15.0/8) / 20},
		},
	} {
		checkRanking(t, query, documentScores(t, tagged(t, snapshot, query), query), want)
	}
}

func TestCategoriesByHand(t *testing.T) {
	snapshot, analyzer := testbed.CountLines(t, handTable)
	reply, err := new(terms.CategoryRanker).Rank(snapshot, analyzer, testbed.Query[schema.CategoriesQuery](t, `{"top": 1}`))
	testbed.Must(t, err)
	var got []scored
	for _, c := range reply.Categories {
		best := c.Terms[0]
		got = append(got, scored{fmt.Sprintf("%s(%d): %d %s in %d", c.Label, c.Documents, best.Frequency, best.Term, best.Documents), best.Score})
	}
	checkRanking(t, "categories", got,
		[]scored{{"x(2): 3 a in 1", 3 * ln(2.5) / 20}, {"y(1): 3 c in 3", 3 * ln(15.0/8) / 20}, {"z(1): 4 d in 1", 4 * ln(2.5) / 20}})
}

func TestCompareByHand(t *testing.T) {
	snapshot, _ := testbed.CountLines(t, handTable)
	reply, err := terms.CompareMeasures(snapshot, testbed.Query[schema.CompareQuery](t, `{"top": 2}`))
	testbed.Must(t, err)
	var got []scored
	for _, class := range reply.Frequencies {
		name := fmt.Sprintf("%d×%d", class.Terms, class.Frequency)
		got = append(got, scored{name, class.TotalTFIDF}, scored{name, class.MeanTFKLI}, scored{name, class.Correlation})
	}
	checkRanking(t, "compare", got, []scored{
		{"1×3", 3 * ln(4) / 16}, {"1×3", 3 * ln(4) / 16}, {"1×3", 0},
		{"2×4", (ln(4) + ln(4.0/3)) / 4}, {"2×4", ln(2) / 8}, {"2×4", 1},
	})
}

func TestThreeSumsGiveTheMutualInformation(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	edits := make([]testbed.Edit, 400)
	for i := range edits {
		edits[i] = testbed.RandomEdit(random, 60)
	}
	snapshot, analyzer := testbed.CountLines(t, string(testbed.Lines(edits)))
	sumOfTerms := func(document *schema.Name) (sum float64) {
		terms, err := terms.Rank(snapshot, analyzer, schema.TermsQuery{List: schema.List{Top: new(0)}, Document: document})
		testbed.Must(t, err)
		for _, term := range terms.Terms {
			sum += term.Score
		}
		return sum
	}
	var byDocument, byCell float64
	for _, document := range documentScores(t, snapshot, `{"top": 0}`) {
		byDocument, byCell = byDocument+document.score, byCell+sumOfTerms(new(schema.Name(document.name)))
	}
	total := terms.Totals(snapshot).MutualInformation
	if total < 1 {
		t.Fatalf("the mutual information of a sparse table is only %g", total)
	}
	checkRanking(t, "sums", []scored{{"terms", sumOfTerms(nil)}, {"documents", byDocument}, {"cells", byCell}},
		[]scored{{"terms", total}, {"documents", total}, {"cells", total}})
}

func TestTheBestTermsBeginTheWholeRanking(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 7))
		words := rand.NewZipf(random, 1.05+0.3*float64(seed%3), 2, 3000)
		var lines strings.Builder
		for id := range 400 {
			var text string
			for range 5 + random.IntN(60) {
				text += fmt.Sprint(" w", words.Uint64())
			}
			if id%40 == 0 { // A rare word that fills one document can beat the common ones.
				text = strings.Repeat(fmt.Sprint(" burst", id), 1+id/5)
			}
			fmt.Fprintf(&lines, `{"id": %d, "text": %q, "labels": ["l%d"]}`+"\n", id, text, id%7)
		}
		snapshot, analyzer := testbed.CountLines(t, lines.String())
		for _, text := range []string{`{}`, `{"measure": "tfidf"}`, `{"unit": "category"}`, `{"exclude_terms": ["w0", "w1", "w3"]}`} {
			best := func(top int) []scored {
				query := testbed.Query[schema.TermsQuery](t, text)
				query.Top = &top
				terms, err := terms.Rank(snapshot, analyzer, query)
				testbed.Must(t, err)
				return termScores(terms.Terms)
			}
			whole := best(0)
			for _, top := range []int{1, 2, 5, 20, 100} {
				checkRanking(t, fmt.Sprint("seed ", seed, text, top), best(top), whole[:top])
			}
		}
	}
}

func TestATagAnswersAsIfNothingElseExisted(t *testing.T) {
	whole, analyzer := testbed.CountLines(t, handTable)
	part, _ := testbed.CountLines(t, strings.Join(strings.Split(handTable, "\n")[:2], "\n"))
	only := tagged(t, whole, `{"tag": "t"}`)
	for _, text := range []string{`{"measure": "tfidf"}`, `{"unit": "category", "draws": 7}`, `{"category": "y", "tf": "log"}`} {
		query := testbed.Query[schema.TermsQuery](t, text)
		want, err := terms.Rank(part, analyzer, query)
		testbed.Must(t, err)
		if got, err := terms.Rank(only, analyzer, query); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, want %+v", text, got, err, want)
		}
	}
}

func TestACorpusWithNoTokensHasNoNaN(t *testing.T) {
	for _, lines := range []string{"", `{"id": 1, "text": "", "labels": ["x"]}`, handTable + `
{"id": 1, "delete": true}
{"id": 2, "delete": true}
{"id": 3, "delete": true}`} {
		snapshot, _ := testbed.CountLines(t, lines)
		comparison, err := terms.CompareMeasures(snapshot, schema.CompareQuery{})
		testbed.Must(t, err)
		all := slices.Concat(documentScores(t, snapshot, `{}`), documentScores(t, snapshot, `{"unit": "category"}`),
			[]scored{{"correlation", comparison.Correlation}, {"information", terms.Totals(snapshot).MutualInformation}})
		if slices.ContainsFunc(all, func(s scored) bool { return s.score != 0 }) {
			t.Errorf("after %q the scores are %v", lines, all)
		}
	}
}
