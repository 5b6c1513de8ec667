package themes

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/schema"
)

// list counts each theme's chosen documents, and leaves out the themes that have none.
func (m *Model) list(s *counts.Snapshot, chosen *counts.Documents, request groups.Request) *schema.Themes {
	axis, examples := groups.AxisOf(chosen), max(request.Examples, 1)
	reply := &schema.Themes{Fit: schema.Fit{Reason: m.reason, Sample: m.sample}, Documents: chosen.Len(), Series: axis.Series()}
	censuses, themes := m.censusesOf(s, chosen, axis, examples), make([]schema.Theme, len(m.themes))
	for place, t := range m.themes {
		theme, typical := &themes[place], topk.New(examples, nil)
		*theme = schema.Theme{ID: t.id, Timeline: axis.Timeline(), Examples: []schema.TrendExample{}}
		theme.Name, theme.Terms = t.shown(visible(s, request))
		for _, c := range censuses {
			for interval, documents := range c.timelines[place] {
				theme.Timeline[interval] += documents
				theme.Documents += int(documents)
			}
			for _, entry := range c.typical[place] {
				typical.Add(entry.Item, entry.Score)
			}
		}
		for _, entry := range typical.Best() {
			if ref, _ := s.Documents.AtRow(uint64(entry.Item)); request.Examples > 0 {
				theme.Examples = append(theme.Examples, query.ExampleOf(ref))
			}
		}
	}
	for _, c := range censuses {
		reply.Unassigned += c.unassigned
	}
	themes = slices.DeleteFunc(themes, func(t schema.Theme) bool { return t.Documents == 0 })
	slices.SortFunc(themes, func(a, b schema.Theme) int { return cmp.Or(b.Documents-a.Documents, cmp.Compare(a.ID, b.ID)) })
	if reply.Themes = query.First(themes, request.Top); len(themes) == 0 && m.reason == "" {
		reply.Reason = "no chosen document has a theme"
	}
	return reply
}

// census has the themes of some rows of one segment. It never changes.
type census struct {
	censusKey
	// Each theme has a timeline and its most typical rows, or neither if it has no row.
	timelines  [][]uint32
	typical    [][]topk.Entry
	unassigned int
}

// censusKey tells whether the census of a segment's live rows still holds. Rows only ever leave a segment, so as many are the same ones.
type censusKey struct {
	rows, examples int
	axis           groups.Axis
}

// censusesOf returns one for each part of the chosen documents. If those are the whole corpus, it counts only the parts that have changed.
func (m *Model) censusesOf(s *counts.Snapshot, chosen *counts.Documents, axis groups.Axis, examples int) []*census {
	assigned, censuses := m.assign(s), make([]*census, len(chosen.Parts()))
	var kept []*atomic.Pointer[census]
	if chosen == s.Documents {
		kept, _ = m.censuses.Of(chosen, func(*counts.Segment) (*atomic.Pointer[census], error) { return new(atomic.Pointer[census]), nil })
	}
	for i, part := range chosen.Parts() {
		key := censusKey{part.Len(), examples, axis}
		if kept == nil {
			censuses[i] = assigned.count(&part, key)
		} else if censuses[i] = kept[i].Load(); censuses[i] == nil || censuses[i].censusKey != key {
			censuses[i] = assigned.count(&part, key)
			kept[i].Store(censuses[i])
		}
	}
	return censuses
}

func (a assignments) count(part *counts.Part, key censusKey) *census {
	c := &census{censusKey: key, timelines: make([][]uint32, len(a.themes)), typical: make([][]topk.Entry, len(a.themes))}
	assigned, typical := a.list(part.Segment), make([]*topk.List, len(a.themes))
	for index := range part.Rows().All() {
		place, ref := int(assigned[index].place)-1, counts.Ref{Segment: part.Segment, Index: index}
		if place < 0 {
			c.unassigned++
			continue
		}
		if typical[place] == nil {
			c.timelines[place], typical[place] = key.axis.Timeline(), topk.New(key.examples, nil)
		}
		key.axis.Count(c.timelines[place], ref)
		typical[place].Add(int(ref.Row()), float64(assigned[index].affinity))
	}
	for place, list := range typical {
		if list != nil {
			c.typical[place] = list.Best()
		}
	}
	return c
}
