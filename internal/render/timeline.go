package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Timeline draws a bar for each interval, and below them a line for each group.
func (p *Page) Timeline(t *schema.Timeline) {
	if len(t.Buckets) == 0 {
		p.Line("No timeline: the corpus has no document in that period.")
		return
	}
	layout, most, total := startLayout(t), 0, 0
	for _, b := range t.Buckets {
		most, total = max(most, b.Documents), total+b.Total
	}
	columns := []Column{Text("start"), Number("documents"), Number("of"), Number("share"), Text("")}
	width := min(max(cmp.Or(p.width, 80)-len(layout)-32, 20), 60)
	var rows [][]string
	for i := 0; i < len(t.Buckets); i++ {
		b, empty := t.Buckets[i], 0
		for i+empty < len(t.Buckets) && t.Buckets[i+empty].Total == 0 {
			empty++
		}
		row := []string{b.Start.Format(layout), Count(b.Documents), Count(b.Total), share(b.Documents, b.Total), Bar(float64(b.Documents)/float64(most), width)}
		if row[4] == "" && b.Documents > 0 {
			row[4] = "▏"
		}
		if empty > 3 { // A long silence would push the rest off the screen.
			row[4], i = fmt.Sprintf("and %s more empty intervals", Count(empty-1)), i+empty-1
		}
		rows = append(rows, row)
	}
	if t.Documents == total {
		for i, row := range rows {
			rows[i] = append(row[:2], row[4])
		}
		columns = append(columns[:2], columns[4])
	}
	p.Table(columns, rows)
	p.write("")
	p.Line("%s of %s, in intervals of %s.", Count(t.Documents), Counted(total, "document"), t.Interval)
	if t.Groups != nil {
		p.groups(t, layout)
	}
}

// startLayout shows as much of the intervals' starts as tells them apart.
func startLayout(t *schema.Timeline) string {
	switch interval := time.Duration(t.Interval); {
	case interval%(24*time.Hour) == 0:
		return time.DateOnly
	case interval%time.Minute == 0:
		return "2006-01-02 15:04"
	}
	return time.DateTime
}

func share(part, whole int) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

// groups draws each group against its own peak, and joins neighbouring intervals until they fit on a line.
func (p *Page) groups(t *schema.Timeline, layout string) {
	if p.write(""); len(t.Groups) == 0 {
		p.Line("No groups: the chosen documents have no such value.")
		return
	}
	width := max(cmp.Or(p.width, 100)-40, 20)
	joined := (len(t.Buckets) + width - 1) / width
	rows := make([][]string, len(t.Groups))
	for i, group := range t.Groups {
		series := make([]uint32, (len(t.Buckets)+joined-1)/joined)
		for at, b := range t.Buckets {
			series[at/joined] += uint32(b.Groups[group.Name])
		}
		rows[i] = []string{label(group.Name), Count(group.Documents), sparkline(series)}
		if group.Display != "" {
			rows[i][0] += ": " + group.Display
		}
	}
	title := fmt.Sprintf("from %s, %s to a mark", t.Buckets[0].Start.Format(layout), t.Interval*schema.Duration(joined))
	p.Table([]Column{Text("group"), Number("documents"), Text(title)}, rows)
}

// Contrast writes the terms that the chosen documents have more often than the other side, and less.
func (p *Page) Contrast(c *schema.Contrast) {
	if c.Reason != "" {
		p.Line("No contrast: %s.", c.Reason)
		return
	}
	p.Line("%s, against %s", Counted(c.Documents, "chosen document"), Count(c.AgainstDocuments))
	for i, terms := range [][]schema.ContrastTerm{c.More, c.Less} {
		if len(terms) == 0 {
			continue
		}
		p.Heading([]string{"More often in the chosen documents", "Less often"}[i])
		scale, rows := Scale(terms, func(t schema.ContrastTerm) float64 { return t.Score }), make([][]string, len(terms))
		for at, t := range terms {
			rows[at] = []string{
				Count(at + 1), t.Display, Count(t.Documents), share(int(t.Documents), c.Documents),
				Count(t.AgainstDocuments), share(int(t.AgainstDocuments), c.AgainstDocuments), scale(t.Score), Bar(t.Score/terms[0].Score, barWidth),
			}
		}
		p.Table([]Column{Number("#"), Text("term"), Number("chosen"), Number(""), Number("against"), Number(""), Number("score"), Text("")}, rows)
	}
}
