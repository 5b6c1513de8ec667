package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Trends writes rising terms, or the alerts of a history.
func (p *Page) Trends(trends *schema.Trends) {
	switch {
	case len(trends.Alerts) > 0:
		p.Alerts(trends.Alerts)
		return
	case trends.Alerts != nil:
		p.Line("No alerts: %s.", trends.Reason)
		return
	case len(trends.Terms) == 0 || trends.Series == nil:
		p.Line("No trends: %s.", trends.Reason)
		return
	}
	p.Line("%s of the %s up to %s, against %s before", Counted(trends.RecentDocuments, "document"), trends.Period,
		moment(trends.Watermark), Count(trends.PastDocuments))
	scale := Scale(trends.Terms, func(t schema.Trend) float64 { return t.Score })
	rows := make([][]string, len(trends.Terms))
	for i, t := range trends.Terms {
		rows[i] = []string{Count(i + 1), t.Display, Count(t.Recent), usual(t), expected(t), scale(t.Score), sparkline(t.Series), example(t)}
	}
	p.Table([]Column{Number("#"), Text("term"), Number("recent"), Number("usual"), Number("expected"), Number("score"), Text("history"), Text("example")}, rows)
}

// Alerts writes a list of alerts, each with the command that lists its documents.
func (p *Page) Alerts(alerts []schema.Alert) {
	rows := make([][]string, len(alerts))
	for i, a := range alerts {
		rows[i] = []string{moment(a.Time), a.Display, Count(a.Recent), usual(a.Trend), expected(a.Trend), example(a.Trend)}
	}
	for i, line := range p.aligned([]Column{Text("time"), Text("term"), Number("recent"), Number("usual"), Number("expected"), Text("example")}, rows) {
		if p.write(line); i > 0 {
			p.listing(alerts[i-1])
		}
	}
}

// listing writes the command that lists an alert's documents.
func (p *Page) listing(a schema.Alert) {
	if a.Where == "" {
		return
	}
	p.Line("    %s", p.searching(a.Where, "--since", a.Since.Format(time.RFC3339Nano), "--until", a.Until.Format(time.RFC3339Nano)))
}

// searching returns the command that lists what a filter chooses, quoted for a shell.
func (p *Page) searching(where string, flags ...string) string {
	words := slices.Concat([]string{"fqstream", "search"}, p.Place, []string{"--where", where}, flags)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// plainWord matches what a shell takes as it is.
var plainWord = regexp.MustCompile(`^[\w.,:/+-]+$`)

// Alert writes one alert, with its examples.
func (p *Page) Alert(a schema.Alert) {
	against := expected(a.Trend) + " were expected"
	if a.Usual != nil {
		against += " and " + usual(a.Trend) + " are usual"
	}
	p.Line("%s  %q is trending: in %s, where %s", moment(a.Time), a.Display, Counted(a.Recent, "recent document"), against)
	if a.Story != 0 {
		p.Line("    story %d: %s", a.Story, a.Headline)
	}
	for _, document := range a.Examples {
		p.Line("    %s  %s", document.ID, document.Preview)
	}
	p.listing(a)
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func expected(t schema.Trend) string { return fmt.Sprintf("%.1f", t.Expected) }

func usual(t schema.Trend) string {
	if t.Usual == nil {
		return ""
	}
	return fmt.Sprintf("%.1f", *t.Usual)
}

func example(t schema.Trend) string {
	if len(t.Examples) == 0 {
		return ""
	}
	return t.Examples[0].Preview
}

// sparkline draws counts against the largest, and leaves a dot for none.
func sparkline(counts []uint32) string {
	levels, largest := []rune("·▁▂▃▄▅▆▇█"), uint64(1)
	for _, count := range counts {
		largest = max(largest, uint64(count))
	}
	line := make([]rune, len(counts))
	for i, count := range counts {
		line[i] = levels[(uint64(count)*uint64(len(levels)-1)+largest-1)/largest]
	}
	return string(line)
}
