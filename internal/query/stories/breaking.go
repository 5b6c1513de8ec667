package stories

import (
	"cmp"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/schema"
)

// breaking says when a story is news: it has this many different reports within a period.
type breaking struct {
	reports int
	period  time.Duration
}

// breakingRule follows the settings of the corpus's alerts.
func breakingRule(settings schema.TrendSettings) breaking {
	reports := map[string]int{schema.SensitivityLow: 10, schema.SensitivityHigh: 3}[settings.Sensitivity]
	return breaking{cmp.Or(reports, 5), time.Duration(settings.Recent)}
}

// judge reads a story's documents in the order of their times, until it breaks. It returns the rows of the
// different reports of the period that ends there. Removed documents and near-copies do not count.
func (b breaking) judge(rows []uint64, documents *counts.Documents) (different []uint64, breaks bool) {
	type report struct {
		counts.Ref
		terms []uint32
	}
	var (
		live     []counts.Ref
		recent   []report
		postings []bag.Posting
	)
	for _, row := range rows {
		if ref, found := documents.AtRow(row); found {
			live = append(live, ref)
		}
	}
	slices.SortStableFunc(live, func(a, b counts.Ref) int { return cmp.Compare(a.Time(), b.Time()) })
	for _, ref := range live {
		next := report{Ref: ref}
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			next.terms = append(next.terms, p.Term)
		}
		slices.Sort(next.terms)
		recent = slices.DeleteFunc(recent, func(r report) bool { return ref.Time()-r.Time() >= b.period.Microseconds() })
		if !slices.ContainsFunc(recent, func(r report) bool { return nearCopies(r.terms, next.terms) }) {
			if recent = append(recent, next); len(recent) == b.reports {
				break
			}
		}
	}
	for _, r := range recent {
		different = append(different, r.Row())
	}
	return different, len(recent) == b.reports
}

// nearCopies reports whether two ascending sets of terms are of one text, give or take
// what a retweet or a footer adds: three quarters of the shorter, and half of the longer, are common to both.
func nearCopies(a, b []uint32) bool {
	const alike = 0.75
	shared := 0
	for _, term := range a {
		if _, found := slices.BinarySearch(b, term); found {
			shared++
		}
	}
	return float64(shared) >= alike*float64(min(len(a), len(b))) && 2*shared >= max(len(a), len(b))
}
