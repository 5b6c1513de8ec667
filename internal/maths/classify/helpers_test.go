package classify

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Term ids for hand-made examples, with holes between them.
const (
	red, green, blue, zebra uint32 = 2, 3, 7, 900
)

func words(terms ...uint32) []bag.Posting {
	var text []bag.Posting
	for _, term := range terms {
		if i := slices.IndexFunc(text, func(p bag.Posting) bool { return p.Term == term }); i >= 0 {
			text[i].Count++
		} else {
			text = append(text, bag.Posting{Term: term, Count: 1})
		}
	}
	return text
}

func example(label string, terms ...uint32) Example {
	return Example{Labels: []string{label}, Postings: words(terms...)}
}

// feed invents documents. Each category has a block of terms of its own, and all
// share a common block.
type feed struct {
	random             *rand.Rand
	categories, length int
	// signal is the chance that a token comes from the category's own block.
	signal float64
	// secondLabel is the chance that a document has two categories.
	secondLabel float64
	key         uint64
}

const commonTerms, termsPerCategory = 2000, 40

func newFeed(categories int, signal float64) *feed {
	return &feed{random: rand.New(rand.NewPCG(7, 11)), categories: categories, length: 30, signal: signal}
}

func labelOf(category int) string { return fmt.Sprintf("c%04d", category) }

func (f *feed) about(categories ...int) Example {
	f.key++
	e := Example{Key: f.key}
	var terms []uint32
	for _, category := range categories {
		e.Labels = append(e.Labels, labelOf(category))
		for range f.length {
			// Squaring makes low ids frequent, as in real text.
			skewed := math.Pow(f.random.Float64(), 2)
			term := skewed * commonTerms
			if f.random.Float64() < f.signal {
				term = commonTerms + (float64(category)+skewed)*termsPerCategory
			}
			terms = append(terms, uint32(term))
		}
	}
	e.Postings = words(terms...)
	return e
}

func (f *feed) take(n int) []Example {
	examples := make([]Example, n)
	for i := range examples {
		categories := []int{i % f.categories}
		if f.random.Float64() < f.secondLabel {
			categories = append(categories, (i+1+f.random.IntN(f.categories-1))%f.categories)
		}
		examples[i] = f.about(categories...)
	}
	return examples
}

// recount builds the category × term table in the plainest way.
func recount(examples []Example) []bag.Category {
	byLabel := map[string][]Example{}
	for _, e := range examples {
		for _, label := range e.Labels {
			byLabel[label] = append(byLabel[label], e)
		}
	}
	var categories []bag.Category
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		c := bag.Category{Label: label, Documents: len(byLabel[label])}
		counts, shares := map[uint32]uint64{}, map[uint32]uint64{}
		for _, e := range byLabel[label] {
			length := tokens(e.Postings)
			c.Tokens += length
			for _, p := range e.Postings {
				counts[p.Term] += uint64(p.Count)
				shares[p.Term] += uint64(p.Count) * bag.ShareUnit / length
			}
		}
		c.Terms = slices.Sorted(maps.Keys(counts))
		for _, term := range c.Terms {
			c.Counts, c.Shares = append(c.Counts, counts[term]), append(c.Shares, shares[term])
			c.AllShares += shares[term]
		}
		categories = append(categories, c)
	}
	return categories
}

func tokens(text []bag.Posting) (sum uint64) {
	for _, p := range text {
		sum += uint64(p.Count)
	}
	return sum
}

func classifierOf(examples []Example, m *Model) *Classifier {
	return New(NewCounts(recount(examples)), m, rowsOf(m, func(term uint32) uint32 { return term }))
}

// rowsOf finds a model's terms by the ids that they have now.
func rowsOf(m *Model, now func(term uint32) uint32) func(uint32) uint32 {
	if m == nil {
		return nil
	}
	rows := map[uint32]uint32{}
	for row, term := range m.Terms {
		rows[now(term)] = uint32(row) + 1
	}
	return func(term uint32) uint32 { return rows[term] - 1 }
}

func mustFit(t testing.TB, examples []Example, o FitOptions) *Model {
	t.Helper()
	m, err := Fit(t.Context(), slices.Values(examples), o)
	if err == nil {
		err = m.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// ask classifies, and checks what every answer promises.
func ask(t testing.TB, c *Classifier, text []bag.Posting, o Options) Answer {
	t.Helper()
	a, err := c.Classify(Text{Postings: text}, o)
	if err != nil {
		t.Fatal(err)
	}
	sum := 0.0
	for i, s := range a.Scores {
		sum += s.Score
		if before := a.Scores[max(i-1, 0)]; s.Score > before.Score || s.Score == before.Score && s.Label < before.Label {
			t.Fatalf("%+v: scores out of order: %v", o, a.Scores)
		}
	}
	if a.Explanation != nil {
		for _, e := range a.Explanation.Terms {
			sum += e.Weight + e.RivalWeight
		}
	}
	switch {
	case math.IsNaN(sum) || math.IsInf(sum, 0) || !inUnitRange(a.Confidence):
		t.Fatalf("%+v: a number is out of range: %+v, %+v", o, a, a.Explanation)
	case len(a.Predicted) == 0 && a.Reason.Message() == "":
		t.Fatalf("%+v: neither a prediction nor a reason", o)
	case len(a.Predicted) > 0 && a.Predicted[0] != a.Scores[0].Label:
		t.Fatalf("%+v: predicted %v from %v", o, a.Predicted, a.Scores)
	}
	return a
}

func evaluate(t testing.TB, c *Classifier, examples []Example, o Options) Report {
	t.Helper()
	var e Evaluation
	for _, x := range examples {
		a := ask(t, c, x.Postings, o)
		e.Add(x.Labels, a.Predicted, a.Confidence)
	}
	return e.Report(0)
}

func everyMethod() []Options {
	var all []Options
	for _, method := range Methods() {
		for _, smoothing := range Smoothings() {
			if method.Smoothed() || smoothing == Mixture {
				all = append(all, Options{Method: method, Smoothing: smoothing, Explain: math.MaxInt})
			}
		}
	}
	return all
}

func scoresByLabel(a Answer) map[string]float64 {
	scores := map[string]float64{}
	for _, s := range a.Scores {
		scores[s.Label] = s.Score
	}
	return scores
}

func near(a, b float64) bool { return scalar.EqualWithinAbsOrRel(a, b, 1e-12, 1e-8) }
