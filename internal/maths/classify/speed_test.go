package classify

import (
	"fmt"
	"testing"
)

// newsFeed gives documents about as long as those of 20 Newsgroups.
func newsFeed() *feed {
	f := newFeed(20, 0.03)
	f.length = 150
	return f
}

func BenchmarkFit(b *testing.B) {
	examples := newsFeed().take(11_000)
	earlier := mustFit(b, examples[:10_900], FitOptions{})
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			mustFit(b, examples, FitOptions{})
		}
	})
	b.Run("warm", func(b *testing.B) {
		for b.Loop() {
			mustFit(b, examples, FitOptions{Previous: earlier})
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	f := newsFeed()
	examples, texts := f.take(11_000), f.take(1000)
	c := classifierOf(examples, mustFit(b, examples, FitOptions{}))
	for _, method := range Methods() {
		b.Run(string(method), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := c.Classify(Text{Postings: texts[i%len(texts)].Postings}, Options{Method: method}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "docs/s")
		})
	}
}

// BenchmarkSnapshot measures the first answer from new counts, which builds them.
func BenchmarkSnapshot(b *testing.B) {
	for _, size := range []int{20, 5000} {
		examples := newFeed(size, 0.3).take(20_000)
		categories := recount(examples)
		for _, method := range []Method{Auto, NBayes} {
			b.Run(fmt.Sprintf("%s/%d", method, size), func(b *testing.B) {
				for b.Loop() {
					ask(b, New(NewCounts(categories), nil, nil), examples[0].Postings, Options{Method: method, Top: 20})
				}
			})
		}
	}
}
