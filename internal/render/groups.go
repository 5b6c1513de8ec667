package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// ThemeTable writes a line for each theme, with some terms that its name leaves out.
func (p *Page) ThemeTable(t *schema.Themes) {
	if len(t.Themes) == 0 {
		p.Line("No themes: %s.", t.Reason)
		return
	}
	rows := make([][]string, len(t.Themes))
	for i, theme := range t.Themes {
		var more []string
		for _, term := range theme.Terms {
			if !strings.Contains(strings.ToLower(theme.Name), strings.ToLower(term.Display)) {
				more = append(more, term.Display)
			}
		}
		rows[i] = withTimeline([]string{id(theme.ID), Count(theme.Documents), theme.Name, strings.Join(more[:min(len(more), 5)], ", ")}, theme.Timeline)
	}
	p.Table(withSeries([]Column{Number("theme"), Number("documents"), Text("name"), Text("also")}, t.Series, t.Themes[0].Timeline), rows)
}

// Themes is [Page.ThemeTable] with what a reader should know of the model.
func (p *Page) Themes(t *schema.Themes) {
	if p.ThemeTable(t); len(t.Themes) == 0 {
		return
	}
	p.write("")
	if t.Unassigned > 0 {
		p.Line("%s of %s fit no theme.", Count(t.Unassigned), Counted(t.Documents, "document"))
	}
	if t.Sample > 0 {
		p.Line("The themes were found in a sample of %s.", Counted(t.Sample, "document"))
	}
	p.age(t.Header, t.Fit)
	p.Line("To read one: %s", p.searching("theme:"+id(t.Themes[0].ID)))
}

// StoryTable writes a line for each story.
func (p *Page) StoryTable(stories []schema.Story) {
	rows := make([][]string, len(stories))
	for i, story := range stories {
		rows[i] = []string{id(story.ID), Count(story.Documents), story.First.Format("2006-01-02 15:04"), lasting(story.Last.Sub(story.First)), story.Headline}
	}
	p.Table([]Column{Number("story"), Number("documents"), Text("began"), Number("lasted"), Text("headline")}, rows)
}

// Stories is [Page.StoryTable] with the totals.
func (p *Page) Stories(s *schema.Stories) {
	if len(s.Stories) == 0 {
		p.Line("No stories: %s.", s.Reason)
		return
	}
	p.StoryTable(s.Stories)
	p.write("")
	p.Reason(s.Reason)
	p.Line("%s in %s. To read one: %s", storyCount(s.Total), Counted(s.Documents, "document"), p.searching("story:"+id(s.Stories[0].ID)))
}

// StoryEvent writes that a story has broken or merged.
func (p *Page) StoryEvent(e *schema.StoryEvent) {
	if e.Event == schema.StoryMerged {
		p.Line("%s  story %d is now part of story %d: %s", moment(e.Time), e.ID, e.Into, e.Headline)
		return
	}
	p.Line("%s  story %d has broken, with %s: %s", moment(e.Time), e.ID, Counted(e.Documents, "document"), e.Headline)
	for _, document := range e.Examples {
		p.Line("    %s  %s", document.ID, document.Preview)
	}
	p.Line("    %s", p.searching("story:"+id(e.ID)))
}

func id(n uint64) string { return strconv.FormatUint(n, 10) }

func storyCount(n int) string {
	if n == 1 {
		return "1 story"
	}
	return Count(n) + " stories"
}

// lasting gives a span in its largest whole unit.
func lasting(span time.Duration) string {
	switch {
	case span >= 48*time.Hour:
		return fmt.Sprintf("%dd", span/(24*time.Hour))
	case span >= time.Hour:
		return fmt.Sprintf("%dh", span/time.Hour)
	}
	return fmt.Sprintf("%dm", span/time.Minute)
}

// withSeries adds the column of timelines before the last, unless they have too few intervals to show anything.
func withSeries(columns []Column, series *schema.Series, timeline []uint32) []Column {
	if !drawn(timeline) {
		return columns
	}
	last := len(columns) - 1
	return append(columns[:last:last], Text(fmt.Sprintf("from %s, by %s", series.Start.Format(time.DateOnly), series.Interval)), columns[last])
}

func withTimeline(row []string, timeline []uint32) []string {
	if !drawn(timeline) {
		return row
	}
	last := len(row) - 1
	return append(row[:last:last], sparkline(timeline), row[last])
}

func drawn(timeline []uint32) bool { return len(timeline) >= 8 }
