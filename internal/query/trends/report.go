package trends

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// report lists the terms that are rising, or the alerts that the stored documents give. whole says that the snapshot has all of the corpus's.
func report(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, whole bool, scope Scope, q schema.TrendsQuery) (*schema.Trends, error) {
	corpus := c.Settings()
	top, topErr := query.Top(q.List)
	settings, settingsErr := Settings(corpus.Trends, q.Recent, q.Sensitivity)
	if err := cmp.Or(topErr, settingsErr); err != nil {
		return nil, err
	}
	listed, lastAlerts := top, 0
	if q.History {
		listed = 1
	}
	if q.Top != nil {
		lastAlerts = top
	}
	follower := query.State[Follower](c)
	if corpus.Jobs[schema.JobTrends].Off { // Nothing would move it on, and it would hold the segments of today for ever.
		defer follower.forget()
	}
	if !whole || settings.Recent != corpus.Trends.Recent { // The corpus's own is kept for the question that its job asks.
		follower = new(Follower)
	}
	reply, err := follower.Rising(ctx, snapshot, scope, time.Duration(settings.Recent), listed)
	if err != nil {
		return nil, err
	}
	if reply.Reason = cmp.Or(blameWindow(snapshot.Tally, corpus.Counting, reply), reply.Reason); !q.History {
		return reply, nil
	}
	reply.Terms, reply.Series = []schema.Trend{}, nil
	rule := NewRule(settings, corpus.Jobs[schema.JobAlerts].Size)
	if whole {
		reply.Alerts = replayed(ctx, c, snapshot, replayKey(snapshot.Tally, rule, c.Hidden(q.ExcludeTerms)), lastAlerts)
	}
	if reply.Alerts == nil {
		_, reply.Alerts = rule.Advance(snapshot, scope, Start())
	}
	switch oldest, _ := snapshot.Documents.Extent(); {
	case len(reply.Alerts) > 0:
		reply.Reason = ""
	case reply.PastDocuments > 0 && snapshot.Tally.Watermark-oldest < 2*time.Duration(settings.Recent).Microseconds():
		reply.Reason = fmt.Sprintf("the past is too short to judge by: an alert needs documents that span twice the recent period of %s", settings.Recent)
	case reply.PastDocuments > 0:
		reply.Reason = fmt.Sprintf("no term has risen enough for an alert at %s sensitivity", settings.Sensitivity)
	}
	if lastAlerts > 0 {
		reply.Alerts = reply.Alerts[max(0, len(reply.Alerts)-lastAlerts):]
	}
	return reply, nil
}

// blameWindow gives the reason for having no past, if waiting for more documents would not help.
func blameWindow(tally counts.Tally, counting schema.Counting, reply *schema.Trends) string {
	if reply.PastDocuments > 0 || reply.RecentDocuments == 0 {
		return ""
	}
	window := tally.WindowInForce(counting)
	cause := shortWindow(window, time.Duration(reply.Period))
	if cause == "" && uint64(reply.RecentDocuments) == window.Documents {
		cause = fmt.Sprintf("the last %s fills the window of %d documents; shorten --recent or raise --window-documents, with `fqstream config set`",
			reply.Period, window.Documents)
	}
	if cause == "" {
		return ""
	}
	return "there is no past to compare with: " + cause
}
