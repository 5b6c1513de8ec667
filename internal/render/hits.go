package render

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/mattn/go-runewidth"

	"github.com/fqstream/fqstream/schema"
)

// Search writes the hits of a text or a filter, of which so many were passed over.
func (p *Page) Search(s *schema.Search, offset int) {
	if len(s.Hits) == 0 {
		p.Line("No hits: %s.", s.Reason)
	} else {
		p.hits(s.Hits, offset, s.Mode != schema.ModeNewest)
		shown := fmt.Sprintf("%s to %s", Count(offset+1), Count(offset+len(s.Hits)))
		if s.Mode != "" { // One query of a file has no totals of its own.
			p.write("")
		}
		switch {
		case s.Mode == schema.ModeNewest && len(s.Hits) == s.Total:
			p.Line("%s, the newest first.", Counted(s.Total, "document"))
		case s.Mode == schema.ModeNewest:
			p.Line("%s of %s, the newest first; --top and --offset give others.", shown, Counted(s.Total, "document"))
		case s.Matches != nil:
			p.Line("Hits %s. A word of the query is in %s of %s.", shown, Count(*s.Matches), Counted(s.Total, "document"))
		}
		p.Reason(s.Reason)
	}
	if len(s.Suggestions) > 0 && !strings.Contains(s.Warning, fmt.Sprintf("%q", s.Suggestions[len(s.Suggestions)-1])) {
		p.Line("Did you mean: %s?", strings.Join(s.Suggestions, ", "))
	}
}

// hits writes a line of facts for each hit, and its passage below that.
func (p *Page) hits(hits []schema.Hit, offset int, scored bool) {
	scale, numbers := Scale(hits, func(hit schema.Hit) float64 { return hit.Score }), len(Count(offset+len(hits)))
	for i, hit := range hits {
		facts := []string{runewidth.FillLeft(Count(offset+i+1), numbers), hit.ID}
		if scored {
			facts = append(facts, scale(hit.Score))
		}
		facts = append(facts, moment(hit.Time))
		if len(hit.Labels) > 0 {
			facts = append(facts, "labels: "+strings.Join(hit.Labels, ", "))
		}
		if len(hit.Tags) > 0 {
			facts = append(facts, "tags: "+strings.Join(hit.Tags, ", "))
		}
		p.Line("%s", strings.Join(facts, "  "))
		p.passage(hit, strings.Repeat(" ", numbers+2))
	}
}

// cell is one character as a terminal shows it.
type cell struct {
	text   string
	marked bool
}

// cellsOf returns a hit's passage on one line, with its white space collapsed.
func cellsOf(hit schema.Hit) (cells []cell) {
	pieces := hit.Passage
	if pieces == nil {
		pieces = []schema.Piece{{Text: hit.Preview}}
	}
	if hit.CutBefore {
		cells = append(cells, cell{text: "…"})
	}
	for _, piece := range pieces {
		for characters := graphemes.FromString(piece.Text); characters.Next(); {
			if character := characters.Value(); strings.TrimFunc(character, unicode.IsSpace) != "" {
				cells = append(cells, cell{Safe(character), piece.Match})
			} else if len(cells) > 0 && cells[len(cells)-1].text != " " {
				cells = append(cells, cell{" ", piece.Match})
			}
		}
	}
	if hit.CutAfter {
		cells = append(cells, cell{text: "…"})
	}
	return cells
}

// passage wraps its lines and marks its matches at a terminal. Elsewhere it is one plain line.
func (p *Page) passage(hit schema.Hit, indent string) {
	on, off := "", ""
	if p.width > 0 {
		if on, off = "\x1b[1;33m", "\x1b[0m"; os.Getenv("NO_COLOR") != "" {
			on, off = "\x1b[1m", "\x1b[0m" // Bold is no colour.
		}
	}
	for cells := cellsOf(hit); len(cells) > 0; {
		end := len(cells)
		if p.width > 0 {
			end = lineEnd(cells, max(p.width-len(indent), 20))
		}
		var line strings.Builder
		for i, c := range cells[:end] {
			if c.marked && (i == 0 || !cells[i-1].marked) {
				line.WriteString(on)
			}
			if line.WriteString(c.text); c.marked && (i == end-1 || !cells[i+1].marked) {
				line.WriteString(off)
			}
		}
		p.write(indent + line.String())
		if cells = cells[end:]; len(cells) > 0 && cells[0].text == " " {
			cells = cells[1:]
		}
	}
}

// lineEnd returns how many cells go on a line. It ends at a space, unless that would leave it half empty.
func lineEnd(cells []cell, width int) int {
	used, space := 0, 0
	for i, c := range cells {
		if c.text == " " && used > width/2 {
			space = i
		}
		if used += runewidth.StringWidth(c.text); used > width && space > 0 {
			return space
		} else if used > width {
			return max(i, 1)
		}
	}
	return len(cells)
}
