// Package contrast finds the terms that set some documents apart from others.
package contrast

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Contrast is the question of what is special about the chosen documents.
var Contrast = query.Question[schema.ContrastQuery, schema.Contrast]{
	Name: "contrast", Summary: "The terms that set the chosen documents apart", Example: `{"where":"storm","top":5}`, Answer: answer,
	Bytes: func(s *counts.Snapshot, q schema.ContrastQuery) int {
		return query.ItemBytes * query.Listed(q.List, s.Tally.Terms)
	},
	List: bothLists{},
}

func answer(ctx context.Context, c *query.Corpus, q schema.ContrastQuery) (*schema.Contrast, error) {
	analyzer, analyzerErr := c.Analyzer()
	top, topErr := query.Top(q.List)
	chosen, other, err := filtersOf(q)
	if err = cmp.Or(err, topErr, analyzerErr); err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, chosen, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Contrast, error) {
		s, ours := corpus.Snapshot, sideOf(corpus.Snapshot, choice.Documents)
		hidden := query.Excluded(s.Terms, analyzer, c.Hidden(q.ExcludeTerms))
		if q.Against == "" {
			return compare(s.Terms, ours, ours.rest(s), top, hidden), nil
		}
		against := other
		if q.Against == schema.AgainstPrevious {
			against = chosen.During(previous(chosen.Period(s.Tally.Watermark), s.Tally.Watermark))
		}
		theirs, err := against.Choose(ctx, corpus)
		if err != nil {
			return nil, err
		}
		reply := compare(s.Terms, ours, sideOf(s, theirs.Documents), top, hidden)
		if q.Against != schema.AgainstPrevious { // That filter's warning is given already.
			reply.Warning = theirs.Warning()
		}
		return reply, nil
	}, other.Models()...)
}

// filtersOf returns the filter of the chosen side, and that of the other if the request gives one.
func filtersOf(q schema.ContrastQuery) (chosen, other filter.Filter, err error) {
	switch chosen, err = filter.New(q.Filter); {
	case err != nil:
	case chosen.All() && q.Against == "":
		err = schema.Errorf(schema.CodeBadRequest, "a contrast needs some documents to set apart: choose them with where, since or until")
	case q.Against == schema.AgainstPrevious && q.Since == "":
		err = schema.Errorf(schema.CodeBadRequest, "the previous period is the one before since: give that too, as in --since 7d")
	case q.Against != schema.AgainstPrevious && q.Against != "":
		if other, err = filter.New(schema.Filter{Where: q.Against, Since: q.Since, Until: q.Until}); err != nil {
			err = schema.Errorf(schema.CodeBadRequest, "against: %v", err)
		}
	}
	return chosen, other, err
}

// previous returns the period of equal length before one. A period with no end lasts up to the watermark.
func previous(period filter.Period, watermark int64) filter.Period {
	if period.Until == filter.Always.Until {
		period.Until = watermark
	}
	return filter.Period{Since: period.Since - max(0, period.Until-period.Since), Until: period.Since}
}

// bothLists pages a contrast's two lists, taken end to end.
type bothLists struct{}

func (bothLists) Len(r *schema.Contrast) int { return len(r.More) + len(r.Less) }

func (bothLists) Slice(r *schema.Contrast, from, to int) *schema.Contrast {
	page, more := *r, len(r.More)
	page.More, page.Less = r.More[min(from, more):min(to, more)], r.Less[max(from-more, 0):max(to-more, 0)]
	return &page
}

func (bothLists) Join(r, next *schema.Contrast) {
	r.More, r.Less = append(r.More, next.More...), append(r.Less, next.Less...)
}
