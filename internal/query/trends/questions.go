// Package trends finds the terms that are rising, and gives an alert when one starts to.
package trends

import (
	"cmp"
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Trends is the question of which terms are rising.
var Trends = query.Question[schema.TrendsQuery, schema.Trends]{
	Name: schema.JobTrends, Summary: "Rising terms", Example: `{"recent":"3d"}`, Answer: answerTrends,
	Bytes: func(s *counts.Snapshot, q schema.TrendsQuery) int {
		const trendBytes = 768 // with its series and examples, but not their meta
		return (trendBytes + examplesPerTerm*min(s.Documents.MostCopyBytes(), query.ExampleMetaBytes)) * query.Listed(q.List, s.Tally.Terms)
	},
	List: query.Chosen[schema.Trends](func(reply *schema.Trends) query.List[schema.Trends] {
		if reply.Alerts != nil {
			return query.Flat(func(r *schema.Trends) *[]schema.Alert { return &r.Alerts })
		}
		return query.Flat(func(r *schema.Trends) *[]schema.Trend { return &r.Terms })
	}),
	Score: &query.Score[schema.Trends]{
		Defaults: query.Every(2*time.Second, 50),
		Settings: func(corpus schema.Corpus) string { return corpus.Trends.Recent.String() },
		Compute: func(ctx context.Context, c *query.Corpus, size int) (*schema.Trends, error) {
			return answerTrends(ctx, c, schema.TrendsQuery{List: schema.List{Top: &size}})
		},
		View: func(page *render.Page, r *schema.Trends, top int) {
			r.Terms = query.First(r.Terms, top)
			page.Trends(r)
		},
	},
}

// Alerts lists the latest events of the alerts job.
var Alerts = query.Question[schema.List, schema.Alerts]{
	Name: "alerts", Summary: "The latest alerts", Example: `{"top":5}`, Answer: answerAlerts,
	List: query.Flat(func(r *schema.Alerts) *[]schema.Alert { return &r.Alerts }),
	Jobs: []query.Job{{Name: schema.JobAlerts, Defaults: query.Every(0, 3), Start: alertLog.Start, Run: publishAlerts, Position: alertsPosition}},
	Events: []query.Subject{query.NewSubject(schema.SubjectAlerts, func(page *render.Page, event *schema.AlertEvent, top int) {
		event.Examples = query.First(event.Examples, top)
		page.Alert(event.Alert)
	})},
}

func answerTrends(ctx context.Context, c *query.Corpus, q schema.TrendsQuery) (*schema.Trends, error) {
	analyzer, analyzerErr := c.Analyzer()
	unlabelled, err := filter.New(q.Filter)
	if err = cmp.Or(err, analyzerErr); err != nil {
		return nil, err
	}
	f := unlabelled.WithTag(q.Tag).WithLabel(q.Category)
	reply, err := query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Trends, error) {
		if err := query.CheckCategory(ctx, corpus, choice, q.Tag, q.Category); err != nil {
			return nil, err
		}
		all, only := corpus.Snapshot, corpus.Snapshot.Only(choice.Documents)
		if q.Category != nil { // A category keeps the watermark of the documents that it is chosen from.
			only.Tally.Watermark = all.Tally.Watermark
			if outer := unlabelled.WithTag(q.Tag); !outer.All() {
				among, err := outer.Choose(ctx, corpus)
				if err != nil {
					return nil, err
				}
				only.Tally.Watermark = all.WatermarkOf(among.Documents)
			}
		}
		scope := Scope{Hidden: query.Excluded(all.Terms, analyzer, c.Hidden(q.ExcludeTerms)), Where: f.Where(), Period: new(f.Period(all.Tally.Watermark))}
		return report(ctx, c, only, f.All(), scope, q)
	})
	if err != nil {
		return nil, err
	}
	return reply, stories.NameAlerts(ctx, c, reply.Alerts)
}

func answerAlerts(ctx context.Context, c *query.Corpus, q schema.List) (*schema.Alerts, error) {
	top, err := query.Top(q)
	if err != nil {
		return nil, err
	}
	if err := query.ReserveEvents(ctx, top); err != nil {
		return nil, err
	}
	events, err := c.Logs[schema.SubjectAlerts].Last(ctx, top)
	if err != nil {
		return nil, err
	}
	header, err := c.CommittedHeader(ctx)
	return &schema.Alerts{Header: header, Alerts: alertLog.Decode(events)}, err
}
