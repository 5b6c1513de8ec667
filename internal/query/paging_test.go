package query_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/schema"
)

func numberedTerms(count int) []schema.Term {
	terms := make([]schema.Term, count)
	for i := range terms {
		terms[i] = schema.Term{Term: fmt.Sprint(i, strings.Repeat("x", i*i%90)), Score: float64(i)}
	}
	return terms
}

// checkPaging sends a reply in pages of many sizes, as a scorer and a client would.
func checkPaging[Q query.Request, R any](t *testing.T, question query.Question[Q, R], reply *R) {
	t.Helper()
	for limit := 400; limit < 40_000; limit += limit / 3 {
		var joined *R
		for pages, from := question.Pages(reply), 0; joined == nil || from < pages.Len(); {
			data, end, err := pages.Page(from, limit, func(header *schema.Header, end int) { header.Cursor = fmt.Sprint(end) })
			page := new(R)
			if err != nil || len(data) > limit || json.Unmarshal(data, page) != nil {
				t.Fatalf("a page from %d has %d bytes of %d, with the error %v", from, len(data), limit, err)
			}
			if cursor := query.Header(page).Cursor; (cursor == "") != (end == pages.Len()) {
				t.Fatalf("a page that ends at %d of %d has the cursor %q", end, pages.Len(), cursor)
			}
			if query.Header(page).Cursor, from = "", end; joined == nil {
				joined = page
			} else {
				question.List.Join(joined, page)
			}
		}
		if !reflect.DeepEqual(joined, reply) {
			t.Fatalf("pages of %d bytes join to\n%+v\nwant\n%+v", limit, joined, reply)
		}
	}
}

func TestPagesOfAFlatListJoinToTheWhole(t *testing.T) {
	for _, count := range []int{0, 1, 120} {
		checkPaging(t, terms.Terms, &schema.Terms{Header: schema.Header{AsOf: 7}, Measure: "tfidf", Terms: numberedTerms(count)})
	}
}

func TestPagesCutWithinAGroupAndKeepEmptyGroups(t *testing.T) {
	reply := new(schema.Categories)
	for i, count := range []int{0, 70, 0, 0, 1, 25, 0} {
		reply.Categories = append(reply.Categories, schema.Category{Label: fmt.Sprint("c", i), Documents: i, Terms: numberedTerms(count)})
	}
	checkPaging(t, categories.Categories, reply)
}

func TestAnItemLargerThanAPageNamesTheSetting(t *testing.T) {
	reply := &schema.Analysis{Terms: []string{strings.Repeat("x", 500), "y"}}
	_, _, err := terms.Analyze.Pages(reply).Page(0, 400, func(*schema.Header, int) {})
	if !schema.HasCode(err, schema.CodeTooLarge) || !strings.Contains(err.Error(), "max_payload") {
		t.Errorf("got %v", err)
	}
}

// A client tries again after any failure that has no code.
func TestAnAnswerThatCannotBeEncodedFailsForGood(t *testing.T) {
	_, _, err := terms.Stats.Pages(&schema.Stats{MutualInformation: math.NaN()}).Page(0, 1000, nil)
	if !schema.HasCode(err, schema.CodeInternal) {
		t.Errorf("got %v", err)
	}
}
