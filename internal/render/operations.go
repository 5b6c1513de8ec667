package render

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/schema"
)

// Health writes a corpus's status.
func (p *Page) Health(status *schema.Status) {
	p.Line("Corpus %q is counted up to message %s of %s.", status.Corpus, Count(status.AsOf), Count(status.Confirmed))

	p.Heading("Workers")
	var rows [][]string
	for _, w := range status.Workers {
		state := map[bool]string{false: "active", true: "standby"}[w.Standby]
		rows = append(rows, []string{w.Stage, state, w.Host, strconv.Itoa(w.PID), Seconds(time.Since(w.Started).Seconds())})
	}
	p.tableOrNone([]Column{Text("stage"), Text("state"), Text("host"), Number("process"), Number("up for")}, rows)

	p.Heading("Lag")
	rows = nil
	for _, lag := range status.Lag {
		rows = append(rows, []string{lag.Stage, Count(lag.Messages), Seconds(lag.Seconds)})
	}
	p.Table([]Column{Text("stage"), Number("messages"), Number("longest wait")}, rows)

	p.Heading("Models")
	rows = nil
	for _, model := range status.Models {
		rows = append(rows, []string{model.Kind, Count(model.ModelAsOf), Seconds(model.AgeSeconds)})
	}
	p.tableOrNone([]Column{Text("model"), Number("as of"), Number("age")}, rows)

	p.sources(status.Sources)
	if status.Monitors != nil {
		p.monitorsStatus(status.Monitors)
	}

	p.Heading("Storage")
	storage := status.Storage
	p.Pairs([][2]string{
		{"waiting", fmt.Sprintf("%s of %s", humanize.IBytes(storage.WaitingBytes), humanize.IBytes(uint64(storage.MaxBytes)))},
		{"counts", humanize.IBytes(storage.CountsBytes)},
		{"text", humanize.IBytes(storage.TextBytes)},
		{"models", humanize.IBytes(storage.ModelsBytes)},
		{"results", humanize.IBytes(storage.ResultsBytes)},
		{"replicas", strconv.Itoa(storage.Replicas)},
	})
}

func (p *Page) sources(sources []schema.SourceStatus) {
	if len(sources) == 0 {
		return
	}
	p.Heading("Followed feeds")
	for _, source := range sources {
		success, next := "never", "in "+Seconds(time.Until(source.NextPoll).Seconds())
		if !source.LastSuccess.IsZero() {
			success = Seconds(time.Since(source.LastSuccess).Seconds()) + " ago"
		}
		if overdue := time.Since(source.NextPoll); overdue > 0 {
			next = "overdue by " + Seconds(overdue.Seconds())
		}
		p.Line("%s: last success %s; next poll %s.", source.URL, success, next)
		if source.Error != "" {
			p.Line("  %s in a row: %s", Counted(source.Failures, "failure"), source.Error)
		}
	}
}

func (p *Page) tableOrNone(columns []Column, rows [][]string) {
	if len(rows) == 0 {
		p.Line("None.")
		return
	}
	p.Table(columns, rows)
}

// Seconds returns a span of time, to a tenth of a second if it is short.
func Seconds(seconds float64) string {
	span, unit := time.Duration(seconds*float64(time.Second)), time.Second
	if span < time.Minute {
		unit = 100 * time.Millisecond
	}
	return span.Round(unit).String()
}

// Verification writes the outcome of a recount.
func (p *Page) Verification(report *schema.Verification) {
	for _, problem := range report.Problems {
		p.Line("%s", problem)
	}
	if report.OK {
		p.Line("Corpus %q is sound as of message %s: a recount of %s gives the same %s, %s and %s.", report.Corpus, Count(report.AsOf),
			Counted(report.Objects, "object"), Counted(report.Documents, "document"), Counted(report.Terms, "term"), Counted(report.Tokens, "token"))
	}
}
