package cli

import (
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/schema"
)

type trendsCommand struct {
	Recent      *schema.Duration `placeholder:"SPAN" help:"Compare this much time before the watermark with all before it. The default is the corpus's setting."`
	Filter      filterFlags      `embed:""`
	History     bool             `help:"List the alerts that the stored documents give, and publish none."`
	Sensitivity string           `placeholder:"low|medium|high" help:"For --history. The default is the corpus's setting."`
	Exclude     excludeFlags     `embed:""`
	Top         *int             `placeholder:"N" help:"How many to list (default 20, and all under --history); 0 lists all."`
}

func (trendsCommand) Help() string {
	return `Time is the corpus's own: the recent period ends at the watermark, the newest time seen.

    fqstream trends --recent 6h --category sport
    fqstream trends --history --sensitivity high`
}

func (c *trendsCommand) Run(a *app) error {
	chosen, tag, category := c.Filter.split()
	return askAndShow(a, trends.Trends, schema.TrendsQuery{
		List: schema.List{Top: c.Top}, Recent: c.Recent, Sensitivity: c.Sensitivity, History: c.History,
		Filter: chosen, Category: category, Tag: tag, ExcludeTerms: c.Exclude.ExcludeTerms,
	}, a.page.Trends)
}

type alertsCommand struct {
	List listFlags `embed:""`
}

func (c *alertsCommand) Run(a *app) error {
	return askAndShow(a, trends.Alerts, c.List.list(), func(reply *schema.Alerts) {
		if len(reply.Alerts) == 0 {
			a.page.Line("No alert has been published. Only a running service publishes them; `fqstream trends --history` needs none.")
			return
		}
		a.page.Alerts(reply.Alerts)
	})
}

// alertFlags are the settings of the corpus's trends and alerts.
type alertFlags struct {
	Recent      *schema.Duration `placeholder:"SPAN" group:"settings" help:"The period that trends and alerts compare with all before it (default 24h)."`
	Sensitivity string           `placeholder:"low|medium|high" group:"settings" help:"How readily a rising term gives an alert (default medium)."`
}

func (f alertFlags) apply(settings *schema.TrendSettings) (err error) {
	*settings, err = trends.Settings(*settings, f.Recent, f.Sensitivity)
	return err
}

func alertSettings(settings schema.TrendSettings) [][2]string {
	return [][2]string{{"recent", settings.Recent.String()}, {"sensitivity", settings.Sensitivity}}
}
