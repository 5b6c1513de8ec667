package cli

import (
	"errors"

	"github.com/alecthomas/kong"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query/contrast"
	"github.com/fqstream/fqstream/internal/query/timeline"
	"github.com/fqstream/fqstream/schema"
)

// filterFlags choose documents.
type filterFlags struct {
	Where    []whereText `placeholder:"FILTER" sep:"none" group:"filter" help:"Words, \"a phrase\", harb*, label:x, tag:x, id:x, meta.key:x, predicted:x, theme:3 or story:41, joined by OR, NOT and ( )."`
	Since    string      `placeholder:"TIME" group:"filter" help:"From this time on, such as 2025-03-01, or from a span such as 7d before the newest document."`
	Until    string      `placeholder:"TIME" group:"filter" help:"Before this time, which is written as for --since."`
	Tag      []string    `placeholder:"TAG" sep:"none" group:"filter" help:"Only the documents with this tag; repeated, with all of them."`
	Category []string    `placeholder:"LABEL" sep:"none" group:"filter" help:"Only the documents with this label; repeated, with all of them."`
}

// whereText is a filter on the command line.
type whereText string

// Decode takes a value such as -storm, which the parser would take for flags.
func (w *whereText) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || token.InferredType() == kong.FlagToken {
		return errors.New("a filter must follow")
	}
	*w = whereText(token.String())
	return nil
}

// Validate refuses a wrong filter before a store is opened. Each --where is parsed alone, so that a fault is shown as it was typed.
func (f filterFlags) Validate() error {
	for _, where := range append(f.Where[:len(f.Where):len(f.Where)], "") {
		if _, err := filter.New(schema.Filter{Where: string(where), Since: schema.Name(f.Since), Until: schema.Name(f.Until)}); err != nil {
			return err
		}
	}
	return nil
}

// filter returns all that the flags ask for as one filter.
func (f filterFlags) filter() schema.Filter {
	var clauses []string
	for _, where := range f.Where {
		clauses = append(clauses, string(where))
	}
	for _, tag := range f.Tag {
		if tag != "" {
			clauses = append(clauses, filter.Clause(filter.Tag, tag))
		}
	}
	for _, label := range f.Category {
		clauses = append(clauses, filter.Clause(filter.Label, label))
	}
	return schema.Filter{Where: filter.And(clauses...), Since: schema.Name(f.Since), Until: schema.Name(f.Until)}
}

// tag returns a single --tag, for a request in which that has a key, and perhaps a meaning, of its own.
func (f filterFlags) tag() string {
	if len(f.Tag) != 1 {
		return ""
	}
	return f.Tag[0]
}

// withoutTag is [filterFlags.filter] for such a request.
func (f filterFlags) withoutTag() schema.Filter {
	if len(f.Tag) == 1 {
		f.Tag = nil
	}
	return f.filter()
}

// split is for a request in which a single --category has its own key too.
func (f filterFlags) split() (rest schema.Filter, tag string, category *schema.Name) {
	if len(f.Category) == 1 {
		category, f.Category = new(schema.Name(f.Category[0])), nil
	}
	return f.withoutTag(), f.tag(), category
}

// warn passes on a warning about a filter, but only once if a command asks in several parts.
func (s *session) warn(warning string) {
	if warning != "" && warning != s.warned {
		s.warned = warning
		s.status.Note("Note: %s.", warning)
	}
}

type timelineCommand struct {
	Interval schema.Duration `placeholder:"SPAN" default:"1d" help:"The length of each interval (default 1d)."`
	By       string          `placeholder:"FIELD" help:"Also draw each label, tag, predicted, theme or story."`
	Timezone string          `placeholder:"ZONE" help:"Count the intervals by this zone's clock, such as Europe/Paris or +02:00. Default: UTC."`
	Top      int             `placeholder:"N" default:"20" help:"How many groups --by draws (default 20); 0 draws all."`
	Filter   filterFlags     `embed:""`
}

func (timelineCommand) Help() string {
	return `It counts the chosen documents in each interval, beside all the documents there.

    fqstream timeline --where storm
    fqstream timeline --where 'label:sport -football' --interval 6h --since 7d
    fqstream timeline --by label --timezone Europe/Paris`
}

func (c *timelineCommand) Run(a *app) error {
	if c.Interval == 0 { // In a request that would mean the default.
		return usageError("--interval is 0: give whole seconds, such as 30s, 1h or 7d")
	}
	return askAndShow(a, timeline.Timeline, schema.TimelineQuery{
		List: schema.List{Top: &c.Top}, Filter: c.Filter.filter(), Interval: c.Interval, By: c.By, Timezone: c.Timezone,
	}, a.page.Timeline)
}

type contrastCommand struct {
	Against whereText    `placeholder:"FILTER|previous" help:"The other side: a filter within the same period, or the same filter in the period before --since. Default: all other documents."`
	Exclude excludeFlags `embed:""`
	List    listFlags    `embed:""`
	Filter  filterFlags  `embed:""`
}

func (contrastCommand) Help() string {
	return `A term's score is its feature quantity with one side, counting it once in a document.

    fqstream contrast --where storm
    fqstream contrast --where tag:north --against tag:south
    fqstream contrast --since 7d --against previous`
}

func (c *contrastCommand) Run(a *app) error {
	return askAndShow(a, contrast.Contrast, schema.ContrastQuery{
		List: c.List.list(), Filter: c.Filter.filter(), Against: string(c.Against), ExcludeTerms: c.Exclude.ExcludeTerms,
	}, a.page.Contrast)
}
