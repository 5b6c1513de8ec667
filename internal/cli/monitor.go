package cli

import (
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/query/monitors/webhook"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type monitorCommand struct {
	Add    monitorAddCommand    `cmd:"" help:"Watch the documents that come from now on."`
	Test   monitorTestCommand   `cmd:"" help:"Show the events that the stored documents would have given."`
	List   monitorListCommand   `cmd:"" help:"List the monitors, with their matches and deliveries."`
	Events monitorEventsCommand `cmd:"" help:"List the latest events."`
	Pause  monitorPauseCommand  `cmd:"" help:"Stop a monitor's watching and posting."`
	Resume monitorResumeCommand `cmd:"" help:"Have a paused or restored monitor watch again."`
	Remove monitorRemoveCommand `cmd:"" help:"Remove a monitor."`
}

// webhookFlags belong to the programs that run a scorer.
type webhookFlags struct {
	WebhookHosts []string `placeholder:"HOST:PORT" help:"Let monitors post to these hosts, and no others. A host alone allows all its ports."`
}

func (f webhookFlags) check() error { return webhook.Hosts(f.WebhookHosts).Validate() }

type conditionFlags struct {
	Where       []whereText     `placeholder:"FILTER" sep:"none" help:"The documents to watch, as in a search; '*' for all."`
	On          string          `placeholder:"KIND" help:"match (the default) for each document, spike when their rate rises, or silence when they stop. alerts or stories delivers that subject's events."`
	Sensitivity string          `placeholder:"low|medium|high" help:"How readily a spike or a silence is told of (default medium)."`
	Period      schema.Duration `placeholder:"SPAN" help:"The time over which a spike is counted (default 24h). A silence lasts at least 1/96 of it."`
}

func (f conditionFlags) Validate() error { return filterFlags{Where: f.Where}.Validate() }

func (f conditionFlags) condition() schema.Condition {
	clauses := make([]string, len(f.Where))
	for i, where := range f.Where {
		clauses[i] = string(where)
	}
	return schema.Condition{Where: filter.And(clauses...), On: f.On, Sensitivity: f.Sensitivity, Period: f.Period}
}

type monitorAddCommand struct {
	Name          string         `arg:"" help:"Letters, digits, - and _."`
	Condition     conditionFlags `embed:""`
	Webhook       string         `placeholder:"URL" help:"Post each event here. The service must have its host in --webhook-hosts."`
	WebhookSecret string         `placeholder:"whsec_…" help:"Sign the posts with this secret. Otherwise one is made, and printed once."`
	WebhookFormat string         `placeholder:"json|slack" help:"Post the event's JSON (the default), or a chat message."`
}

func (monitorAddCommand) Help() string {
	return `A running service publishes the events on the subject "monitors", and catches up on what was fed while none ran.

    fqstream monitor add billing --where predicted:billing --webhook https://desk.example.com/in
    fqstream monitor add refunds --where refund --on spike
    fqstream monitor add feed --where '*' --on silence`
}

func (c *monitorAddCommand) Run(a *app) error {
	request := schema.NewMonitor{Name: c.Name, Condition: c.Condition.condition(), Webhook: c.Webhook, WebhookFormat: c.WebhookFormat}
	if c.Webhook != "" { // The secret's variable may be set for other monitors.
		request.WebhookSecret = c.WebhookSecret
	}
	var added *schema.MonitorChange
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		if added, err = monitors.Add(s.ctx, corpus, request); err == nil {
			s.warn(added.Warning)
		}
		return err
	})
	if err != nil {
		return err
	}
	show(a, added, func(added *schema.MonitorChange) {
		if a.page.Line("Added monitor %q.", c.Name); added.WebhookSecret != "" {
			a.page.Line("Its posts are signed with this secret, which is not shown again: %s", added.WebhookSecret)
		}
	})
	return nil
}

type monitorTestCommand struct {
	Condition conditionFlags `embed:""`
	Since     string         `placeholder:"TIME" help:"Only the events from this time on, such as 2025-03-01 or 7d."`
	Until     string         `placeholder:"TIME" help:"Only the events before this time."`
	Top       *int           `placeholder:"N" help:"How many of the newest to list (default 20, and all under --json); 0 lists all."`
}

func (monitorTestCommand) Help() string {
	return `Nothing is stored, published or posted.

    fqstream monitor test --where 'refund OR chargeback' --on spike --sensitivity high`
}

func (c *monitorTestCommand) Run(a *app) error {
	if c.Top == nil && !a.JSON {
		c.Top = new(schema.DefaultTop)
	}
	request := schema.MonitorTestQuery{List: schema.List{Top: c.Top}, Condition: c.Condition.condition(), Since: schema.Name(c.Since), Until: schema.Name(c.Until)}
	return askAndShow(a, monitors.Test, request, func(reply *schema.MonitorEvents) {
		for _, notice := range reply.Events {
			a.page.Notice(notice)
		}
		if summary := "The stored documents would have given " + render.Counted(reply.Total, "event"); len(reply.Events) < reply.Total {
			a.page.Line("%s, of which these are the newest.", summary)
		} else {
			a.page.Line("%s.", summary)
		}
	})
}

type monitorListCommand struct {
	Name string `arg:"" optional:"" help:"List only this one."`
}

func (c *monitorListCommand) Run(a *app) error {
	return askAndShow(a, monitors.List, schema.MonitorsQuery{Name: c.Name}, a.page.Monitors)
}

type monitorEventsCommand struct {
	Name string    `arg:"" optional:"" help:"List only this monitor's."`
	List listFlags `embed:""`
}

func (c *monitorEventsCommand) Run(a *app) error {
	return askAndShow(a, monitors.Events, schema.MonitorEventsQuery{List: c.List.list(), Name: c.Name}, func(reply *schema.MonitorEvents) {
		for _, notice := range reply.Events {
			a.page.Notice(notice)
		}
		if len(reply.Events) == 0 {
			a.page.Line("No event has been published. Only a running service publishes them; `fqstream monitor test` needs none.")
		}
	})
}

func (a *app) changeMonitor(change monitors.Change, name, done string) error {
	var changed *schema.MonitorChange
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		changed, err = change(s.ctx, corpus, name)
		return err
	})
	if err == nil {
		show(a, changed, func(*schema.MonitorChange) { a.page.Line("%s monitor %q.", done, name) })
	}
	return err
}

type monitorRemoveCommand struct {
	Name string `arg:"" help:"The monitor."`
}

func (c *monitorRemoveCommand) Run(a *app) error {
	return a.changeMonitor(monitors.Remove, c.Name, "Removed")
}

type monitorPauseCommand struct {
	Name string `arg:"" help:"The monitor."`
}

func (c *monitorPauseCommand) Run(a *app) error {
	return a.changeMonitor(monitors.Pause, c.Name, "Paused")
}

type monitorResumeCommand struct {
	Name string `arg:"" optional:"" help:"The monitor."`
	All  bool   `help:"Resume every paused monitor."`
}

func (c *monitorResumeCommand) Run(a *app) error {
	if c.All == (c.Name != "") {
		return usageError("give either a monitor's name or --all")
	}
	if !c.All {
		return a.changeMonitor(monitors.Resume, c.Name, "Resumed")
	}
	var resumed *schema.Monitors
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		resumed, err = monitors.ResumeAll(s.ctx, corpus)
		return err
	})
	if err == nil {
		show(a, resumed, func(*schema.Monitors) { a.page.Line("Resumed %s.", render.Counted(len(resumed.Monitors), "monitor")) })
	}
	return err
}
