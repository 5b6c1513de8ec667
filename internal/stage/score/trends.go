package score

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var trendRoutes = []route{
	handle(api.Trends, answerTrends),
	handle(api.Alerts, answerAlerts),
}

var trendJobs = []job{
	{name: schema.JobTrends, run: publishTrends, settings: func(corpus schema.Corpus) string { return corpus.Trends.Recent.String() }},
	{name: schema.JobAlerts, run: publishAlerts, position: alertsPosition},
}

func publishTrends(ctx context.Context, c *corpus, size int) error {
	trends, err := answerTrends(ctx, c, schema.TrendsQuery{List: schema.List{Top: &size}})
	if err != nil {
		return err
	}
	return publish(ctx, c, schema.JobTrends, api.Trends, trends)
}

func answerTrends(ctx context.Context, c *corpus, q schema.TrendsQuery) (*schema.Trends, error) {
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	return fromSnapshot(ctx, c, store.NeedDocuments, func(s *counts.Snapshot) (*schema.Trends, error) {
		return answer.Trends(s, analyzer, c.Settings(), q)
	})
}

func answerAlerts(ctx context.Context, c *corpus, q schema.List) (*schema.Alerts, error) {
	top, err := answer.Top(q)
	if err != nil {
		return nil, err
	}
	events, err := c.Logs[schema.SubjectAlerts].Last(ctx, top)
	if err != nil {
		return nil, err
	}
	manifest, err := c.Counts.Manifest(ctx)
	return &schema.Alerts{Header: c.Header(manifest.Tally.AsOf), Alerts: decodeAlerts(events)}, err
}

// decodeAlerts skips what is not an alert, since anyone may publish on the subject.
func decodeAlerts(events [][]byte) []schema.Alert {
	alerts := make([]schema.Alert, 0, len(events))
	for _, data := range events {
		var alert schema.Alert
		if json.Unmarshal(data, &alert) == nil && alert.Term != "" {
			alerts = append(alerts, alert)
		}
	}
	return alerts
}
