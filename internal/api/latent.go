package api

import (
	"strconv"

	"github.com/fqstream/fqstream/schema"
)

// The queries on the weighted matrix and its model.
var (
	Dimensions = Command[schema.DimensionsQuery, schema.Dimensions]{"dimensions",
		flat(func(r *schema.Dimensions) *[]schema.ScreePoint { return &r.Scree })}
	Topics = Command[schema.TopicsQuery, schema.Topics]{"topics", nested(
		func(r *schema.Topics) *[]schema.Topic { return &r.Topics },
		func(t *schema.Topic) *[]schema.Loading { return &t.Terms },
		func(t *schema.Topic) string { return strconv.FormatUint(uint64(t.ID), 10) })}
	Map = Command[schema.MapQuery, schema.Map]{"map",
		flat(func(r *schema.Map) *[]schema.Point { return &r.Points })}
	Search  = Command[schema.SearchQuery, schema.Search]{"search", searchList{}}
	Similar = Command[schema.SimilarQuery, schema.Similar]{"similar",
		flat(func(r *schema.Similar) *[]schema.Hit { return &r.Hits })}
	Related = Command[schema.RelatedQuery, schema.Related]{"related",
		flat(func(r *schema.Related) *[]schema.Term { return &r.Terms })}
	Weights = Command[schema.WeightsQuery, schema.Weights]{"weights",
		flat(func(r *schema.Weights) *[]schema.Weight { return &r.Weights })}
)

// searchList is whichever list a reply has: one text's hits, or several queries' results.
type searchList struct{}

func (searchList) of(reply *schema.Search) List[schema.Search] {
	if reply.Results == nil {
		return flat(func(r *schema.Search) *[]schema.Hit { return &r.Hits })
	}
	return nested(
		func(r *schema.Search) *[]schema.Ranking { return &r.Results },
		func(r *schema.Ranking) *[]schema.Hit { return &r.Hits },
		func(r *schema.Ranking) string { return r.ID })
}

func (l searchList) Len(reply *schema.Search) int { return l.of(reply).Len(reply) }

func (l searchList) Slice(reply *schema.Search, from, to int) *schema.Search {
	return l.of(reply).Slice(reply, from, to)
}

func (l searchList) Join(reply, next *schema.Search) { l.of(reply).Join(reply, next) }
