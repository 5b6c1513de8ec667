package monitors

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/monitors/webhook"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// A webhook takes a connection, and a spike or a silence reads weeks of documents, so a corpus may have fewer of those.
	mostWebhooks, mostRhythms = 1000, 1000
	mostWhereBytes            = 8 << 10
	defaultPeriod             = 24 * time.Hour
)

func refuse(format string, args ...any) error {
	return schema.Errorf(schema.CodeBadRequest, format, args...)
}

func isRhythm(on string) bool { return on == schema.OnSpike || on == schema.OnSilence }

// isRelay says that a monitor passes on another subject's events, and has none of its own.
func isRelay(on string) bool { return on == schema.OnAlerts || on == schema.OnStories }

// complete checks a condition as far as that needs no corpus, and fills in its defaults.
func complete(c schema.Condition) (schema.Condition, error) {
	c.On = cmp.Or(c.On, schema.OnMatch)
	err := cmp.Or(
		query.CheckChoice("on", c.On, schema.OnMatch, schema.OnSpike, schema.OnSilence, schema.OnAlerts, schema.OnStories),
		query.CheckChoice("sensitivity", c.Sensitivity, schema.SensitivityLow, schema.SensitivityMedium, schema.SensitivityHigh))
	switch period := time.Duration(c.Period); {
	case err != nil:
	case isRelay(c.On) && c.Where != "":
		err = refuse("a monitor of %s delivers all of them: leave out its filter", c.On)
	case !isRelay(c.On) && strings.TrimSpace(c.Where) == "":
		err = refuse("a monitor needs a filter: give one in --where, or '*' for every document")
	case len(c.Where) > mostWhereBytes:
		err = refuse("the filter takes %d bytes, and a monitor's limit is %d: divide it among several", len(c.Where), mostWhereBytes)
	case !isRhythm(c.On) && (c.Sensitivity != "" || period != 0):
		err = refuse("only a spike or a silence has a sensitivity and a period: leave them out, or give --on spike")
	case period != 0 && (period < time.Minute || period > 7*defaultPeriod):
		err = refuse("the period is %s: give from 1m to 7d", c.Period)
	case isRhythm(c.On):
		c.Sensitivity, c.Period = cmp.Or(c.Sensitivity, schema.SensitivityMedium), cmp.Or(c.Period, schema.Duration(defaultPeriod))
	}
	return c, err
}

// define checks a request, and returns the monitor that it asks for.
func define(settings schema.Corpus, request schema.NewMonitor) (m *store.Monitor, warning string, err error) {
	m = &store.Monitor{Version: store.MonitorVersion, Name: request.Name, ID: store.NewID(), URL: request.Webhook}
	m.Condition, err = complete(request.Condition)
	err = cmp.Or(schema.CheckMonitorName(m.Name), err, query.CheckChoice("webhook_format", request.WebhookFormat, schema.WebhookJSON, schema.WebhookSlack))
	switch {
	case err != nil:
	case m.URL != "":
		m.Secret, m.Format = cmp.Or(request.WebhookSecret, webhook.NewSecret()), cmp.Or(request.WebhookFormat, schema.WebhookJSON)
		err = targetOf(m).Validate()
	case isRelay(m.On):
		err = refuse("a monitor of %s only delivers them: give it a --webhook, or follow them with `fqstream watch %[1]s`", m.On)
	case request.WebhookSecret != "" || request.WebhookFormat != "":
		err = refuse("a secret and a format belong to a webhook: give its URL in --webhook")
	}
	if err == nil {
		_, warning, err = filter.NewPreparer(settings).Prepare(m.Where)
	}
	return m, warning, err
}

func targetOf(m *store.Monitor) webhook.Target { return webhook.Target{URL: m.URL, Secret: m.Secret} }

// Add adds a monitor of the documents that are confirmed after it returns. Like the other changes,
// it is no query: it writes to the broker with the caller's own permissions.
func Add(ctx context.Context, corpus *store.Corpus, request schema.NewMonitor) (*schema.MonitorChange, error) {
	m, warning, err := define(corpus.Settings(), request)
	if err != nil {
		return nil, err
	}
	change, err := changed(ctx, corpus, func(ctx context.Context) (_ *store.Monitor, err error) {
		if err = checkRoom(ctx, corpus, m); err == nil && hasWebhook(m) {
			var end store.Position
			_, end, err = corpus.Logs[subjectOf(m)].Extent(ctx)
			m.LogEnd = end.Seq
		}
		if err == nil {
			m.From, err = corpus.Monitors.Now(ctx)
		}
		if m.Added = m.From.Time; err != nil {
			return nil, err
		}
		return m, corpus.Monitors.Add(ctx, m)
	})
	if err != nil {
		return nil, err
	}
	if request.WebhookSecret == "" {
		change.WebhookSecret = m.Secret
	}
	warnings := slices.DeleteFunc([]string{warning, hindrance(ctx, corpus, m)}, func(text string) bool { return text == "" })
	change.Warning = strings.Join(warnings, "; ")
	return change, nil
}

func checkRoom(ctx context.Context, corpus *store.Corpus, m *store.Monitor) error {
	if m.URL == "" && !isRhythm(m.On) {
		return nil
	}
	list, err := corpus.Monitors.List(ctx, nil)
	if err != nil {
		return err
	}
	others := func(like func(*store.Monitor) bool) int {
		return len(those(list, func(other *store.Monitor) bool { return other.ID != m.ID && like(other) }))
	}
	if m.URL != "" && others(hasWebhook) >= mostWebhooks {
		return schema.Errorf(schema.CodeTooLarge, "a corpus may have %d webhooks: remove some, or follow the subject %s", mostWebhooks, schema.SubjectMonitors)
	}
	if isRhythm(m.On) && others(func(other *store.Monitor) bool { return isRhythm(other.On) }) >= mostRhythms {
		return schema.Errorf(schema.CodeTooLarge, "a corpus may have %d monitors of spikes and silences: remove some", mostRhythms)
	}
	return nil
}

func hasWebhook(m *store.Monitor) bool { return m.URL != "" }

func those(list *store.MonitorList, wanted func(*store.Monitor) bool) (chosen []*store.Monitor) {
	for _, m := range list.All {
		if wanted(m) {
			chosen = append(chosen, m)
		}
	}
	return chosen
}

// hindrance says why nothing will come of a monitor as things stand. It is only advice, so a failure to find out is passed over.
func hindrance(ctx context.Context, corpus *store.Corpus, m *store.Monitor) string {
	relayed := map[string][]string{schema.OnAlerts: {schema.JobAlerts}, schema.OnStories: {schema.JobStories, schema.JobBreaking}}
	for _, job := range append(relayed[m.On], schema.JobMonitors) {
		if corpus.Settings().Jobs[job].Off {
			return "the job " + job + " is off, so no event will come: turn it on with `fqstream config set --on " + job + "`"
		}
	}
	if !hasWebhook(m) {
		return ""
	}
	hosts, err := corpus.WebhookHosts(ctx)
	if refusal := webhook.Hosts(hosts).Check(m.URL); err == nil && refusal != nil {
		return "its events will wait, since " + refusal.Error()
	}
	return ""
}

// Change is something that can be done to a monitor that exists.
type Change func(ctx context.Context, corpus *store.Corpus, name string) (*schema.MonitorChange, error)

// Remove deletes a monitor, with its webhook's backlog.
func Remove(ctx context.Context, corpus *store.Corpus, name string) (*schema.MonitorChange, error) {
	return changed(ctx, corpus, func(ctx context.Context) (*store.Monitor, error) { return corpus.Monitors.Remove(ctx, name) })
}

// Pause stops a monitor's watching and posting. Its webhook keeps its backlog.
func Pause(ctx context.Context, corpus *store.Corpus, name string) (*schema.MonitorChange, error) {
	return changed(ctx, corpus, func(ctx context.Context) (*store.Monitor, error) { return corpus.Monitors.SetPaused(ctx, name, true) })
}

// Resume has a paused monitor watch the documents that are confirmed after it returns.
func Resume(ctx context.Context, corpus *store.Corpus, name string) (*schema.MonitorChange, error) {
	return changed(ctx, corpus, func(ctx context.Context) (*store.Monitor, error) { return corpus.Monitors.SetPaused(ctx, name, false) })
}

// ResumeAll resumes every paused monitor, and returns those.
func ResumeAll(ctx context.Context, corpus *store.Corpus) (*schema.Monitors, error) {
	list, err := store.Retry(ctx, corpus.Conn(), func(ctx context.Context) (*store.MonitorList, error) { return corpus.Monitors.List(ctx, nil) })
	if err != nil {
		return nil, err
	}
	resumed := &schema.Monitors{Header: corpus.Header(0)}
	for _, m := range those(list, func(m *store.Monitor) bool { return m.Paused }) {
		change, err := Resume(ctx, corpus, m.Name)
		if err != nil {
			return nil, err
		}
		resumed.Header, resumed.Monitors = change.Header, append(resumed.Monitors, change.Monitor)
	}
	return resumed, nil
}

func changed(ctx context.Context, corpus *store.Corpus, change func(context.Context) (*store.Monitor, error)) (*schema.MonitorChange, error) {
	m, err := store.Retry(ctx, corpus.Conn(), change)
	if err != nil {
		return nil, err
	}
	return &schema.MonitorChange{Header: corpus.Header(m.From.Seq), Monitor: shown(m)}, nil
}

// shown returns what anyone may know of a monitor's definition.
func shown(m *store.Monitor) schema.Monitor {
	monitor := schema.Monitor{Name: m.Name, Condition: m.Condition, Added: m.Added, Paused: m.Paused}
	if hasWebhook(m) {
		monitor.Webhook = &schema.Webhook{Origin: webhook.Origin(m.URL), Format: m.Format}
	}
	return monitor
}
