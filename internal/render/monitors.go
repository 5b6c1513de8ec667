package render

import (
	"fmt"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Monitors writes a list of monitors, and beneath each whatever is wrong with it.
func (p *Page) Monitors(list *schema.Monitors) {
	if len(list.Monitors) == 0 {
		p.Line("There are no monitors. `fqstream monitor add NAME --where FILTER` adds one.")
		return
	}
	rows := make([][]string, len(list.Monitors))
	for i, m := range list.Monitors {
		on, origin, delivered, backlog := m.On, "", "", ""
		if m.Paused {
			on += " (paused)"
		}
		if w := m.Webhook; w != nil {
			origin, delivered, backlog = w.Origin, Count(w.Delivered), Count(w.Backlog)
		}
		rows[i] = []string{m.Name, on, Count(m.Matches), origin, delivered, backlog, m.Where}
	}
	columns := []Column{Text("name"), Text("on"), Number("matches"), Text("webhook"), Number("delivered"), Number("backlog"), Text("where")}
	for i, line := range p.aligned(columns, rows) {
		if p.write(line); i > 0 {
			p.troubles(list.Monitors[i-1])
		}
	}
}

func (p *Page) troubles(m schema.Monitor) {
	if m.Problem != "" {
		p.Line("    not watching: %s", m.Problem)
	}
	w := m.Webhook
	if w == nil {
		return
	}
	if w.Failures > 0 {
		p.Line("    failing, after %s: %s", Counted(w.Failures, "post"), w.LastError)
	} else if w.LastError != "" {
		p.Line("    last error, at %s: %s", moment(w.LastFailed), w.LastError)
	}
	if w.Lost > 0 {
		p.Line("    lost up to %s that the log dropped", Counted(w.Lost, "event"))
	}
}

// Notice writes a monitor's event. A spike or a silence has its examples, and the command that lists its documents.
func (p *Page) Notice(n schema.Notice) {
	head := moment(n.Time) + "  "
	if n.Monitor != "" {
		head += n.Monitor + "  "
	}
	if n.Documents == nil || n.Usual == nil {
		p.Line("%s%s  %s", head, n.ID, n.Preview)
		return
	}
	span := n.Until.Sub(n.Since).Round(time.Second)
	if span > 10*time.Minute {
		span = span.Round(time.Minute)
	}
	what := "spike: " + Counted(*n.Documents, "document") + " in"
	if n.On == schema.OnSilence {
		what = "silence: no document for"
	}
	p.Line("%s%s %s, where %s are usual", head, what, schema.Duration(span), fmt.Sprintf("%.1f", *n.Usual))
	for _, document := range n.Examples {
		p.Line("    %s  %s", document.ID, document.Preview)
	}
	if n.On == schema.OnSpike {
		p.listing(schema.Alert{Where: n.Where, Since: n.Since, Until: n.Until})
	}
}

func (p *Page) monitorsStatus(status *schema.MonitorsStatus) {
	p.Heading("Monitors")
	p.Pairs([][2]string{
		{"monitors", Count(status.Monitors)},
		{"failing webhooks", Count(status.Failing)},
		{"events waiting", Count(status.Backlog)},
		{"events lost", Count(status.Lost)},
	})
}
