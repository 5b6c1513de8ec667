package api

import "github.com/fqstream/fqstream/schema"

// The queries on trends.
var (
	Trends = Command[schema.TrendsQuery, schema.Trends]{"trends", trendList{}}
	Alerts = Command[schema.List, schema.Alerts]{"alerts",
		flat(func(r *schema.Alerts) *[]schema.Alert { return &r.Alerts })}
)

// trendList is the alerts of a reply that has them, and otherwise its terms.
type trendList struct{}

func (trendList) of(reply *schema.Trends) List[schema.Trends] {
	if reply.Alerts != nil {
		return flat(func(r *schema.Trends) *[]schema.Alert { return &r.Alerts })
	}
	return flat(func(r *schema.Trends) *[]schema.Trend { return &r.Terms })
}

func (l trendList) Len(reply *schema.Trends) int { return l.of(reply).Len(reply) }

func (l trendList) Slice(reply *schema.Trends, from, to int) *schema.Trends {
	return l.of(reply).Slice(reply, from, to)
}

func (l trendList) Join(reply, next *schema.Trends) { l.of(reply).Join(reply, next) }
