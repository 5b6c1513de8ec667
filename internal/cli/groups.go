package cli

import (
	"fmt"
	"strconv"

	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/schema"
)

// groupFlags are those of both `themes` and `stories`.
type groupFlags struct {
	Examples *int         `placeholder:"N" help:"Typical documents for each, in JSON (default 3)."`
	Fresh    freshFlags   `embed:""`
	Exclude  excludeFlags `embed:""`
	Filter   filterFlags  `embed:""`
}

func (f groupFlags) request(s *session, list schema.List) schema.GroupsQuery {
	return schema.GroupsQuery{List: list, Filter: f.Filter.filter(), Fresh: f.Fresh.wanted(s), Examples: f.Examples, ExcludeTerms: f.Exclude.ExcludeTerms}
}

type themesCommand struct {
	Top   int        `placeholder:"N" help:"How many to list. Default: all."`
	Group groupFlags `embed:""`
}

func (themesCommand) Help() string {
	return `A theme is a lasting subject. Its id stays with it as the corpus changes.

    fqstream themes
    fqstream themes --since 7d --where label:complaint
    fqstream search --where theme:3
    fqstream config set --themes 12`
}

func (c *themesCommand) Run(a *app) error {
	return a.connected(toRead, func(s *session) error {
		reply, err := ask(s, themes.Themes, c.Group.request(s, schema.List{Top: &c.Top}))
		if err == nil {
			show(a, reply, a.page.Themes)
		}
		return err
	})
}

type storiesCommand struct {
	List  listFlags  `embed:""`
	Group groupFlags `embed:""`
}

func (storiesCommand) Help() string {
	return `A story is one event and the documents that report it.

    fqstream stories --since 24h --top 10
    fqstream search --where story:41
    fqstream watch stories`
}

func (c *storiesCommand) Run(a *app) error {
	return a.connected(toRead, func(s *session) error {
		reply, err := ask(s, stories.Stories, c.Group.request(s, c.List.list()))
		if err == nil {
			show(a, reply, a.page.Stories)
		}
		return err
	})
}

// themeCount is the value of --themes, where 0 stands for "auto".
type themeCount int

func (t *themeCount) UnmarshalText(text []byte) error {
	count, err := strconv.Atoi(string(text))
	if string(text) != "auto" && (err != nil || count < 1 || count > themes.Most) {
		return fmt.Errorf("%.40q is not a number of themes: give auto, or 1 to %d", text, themes.Most)
	}
	*t = themeCount(count)
	return nil
}

func (t themeCount) String() string {
	if t == 0 {
		return "auto"
	}
	return strconv.Itoa(int(t))
}
