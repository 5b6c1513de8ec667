package pipeline

import (
	"context"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/contrast"
	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/query/keyphrases"
	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/query/operations"
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/query/timeline"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/schema"
)

// Query is a question with requests of type Q and replies of type R.
type Query[Q, R any] struct {
	ask func(context.Context, *Client, Q) (*R, error)
}

func asking[Q query.Request, R any](question query.Question[Q, R]) Query[Q, R] {
	return Query[Q, R]{func(ctx context.Context, c *Client, request Q) (*R, error) {
		return remote.Ask(ctx, c.catalog.Conn(), c.corpus, question, request)
	}}
}

// Ask returns the whole answer, however many replies it takes. Unless the request
// sets MinAsOf, the answer includes everything that was confirmed before the call.
func Ask[Q, R any](ctx context.Context, c *Client, query Query[Q, R], request Q) (*R, error) {
	return query.ask(ctx, c, request)
}

// The queries. Each is described with its request's type. StatsOf is Stats with a filter.
var (
	Stats         Query[schema.Query, schema.Stats]                      = asking(terms.Stats)
	StatsOf       Query[schema.StatsQuery, schema.Stats]                 = asking(terms.StatsOf)
	Timeline      Query[schema.TimelineQuery, schema.Timeline]           = asking(timeline.Timeline)
	Contrast      Query[schema.ContrastQuery, schema.Contrast]           = asking(contrast.Contrast)
	Config        Query[schema.Query, schema.Config]                     = asking(operations.Config)
	Rejected      Query[schema.List, schema.Rejections]                  = asking(operations.Rejected)
	Analyze       Query[schema.AnalyzeQuery, schema.Analysis]            = asking(terms.Analyze)
	Terms         Query[schema.TermsQuery, schema.Terms]                 = asking(terms.Terms)
	Documents     Query[schema.DocumentsQuery, schema.Documents]         = asking(terms.Documents)
	Get           Query[schema.GetQuery, schema.StoredDocument]          = asking(documents.Get)
	Compare       Query[schema.CompareQuery, schema.Comparison]          = asking(terms.Compare)
	Categories    Query[schema.CategoriesQuery, schema.Categories]       = asking(categories.Categories)
	Classify      Query[schema.ClassifyQuery, schema.Classifications]    = asking(categories.Classify)
	Predict       Query[schema.PredictQuery, schema.Predictions]         = asking(categories.Predict)
	Predictions   Query[schema.List, schema.Predictions]                 = asking(categories.Predictions)
	ReviewNext    Query[schema.ReviewQuery, schema.ReviewNext]           = asking(categories.ReviewNext)
	ReviewSuspect Query[schema.ReviewQuery, schema.ReviewSuspect]        = asking(categories.ReviewSuspect)
	Dimensions    Query[schema.DimensionsQuery, schema.Dimensions]       = asking(topics.Dimensions)
	Topics        Query[schema.TopicsQuery, schema.Topics]               = asking(topics.Topics)
	Themes        Query[schema.GroupsQuery, schema.Themes]               = asking(themes.Themes)
	Stories       Query[schema.GroupsQuery, schema.Stories]              = asking(stories.Stories)
	Map           Query[schema.MapQuery, schema.Map]                     = asking(topics.Map)
	Vectors       Query[schema.VectorsQuery, schema.Vectors]             = asking(topics.Vectors)
	Search        Query[schema.SearchQuery, schema.Search]               = asking(search.Search)
	Similar       Query[schema.SimilarQuery, schema.Similar]             = asking(search.Similar)
	Related       Query[schema.RelatedQuery, schema.Related]             = asking(topics.Related)
	Weights       Query[schema.WeightsQuery, schema.Weights]             = asking(topics.Weights)
	Trends        Query[schema.TrendsQuery, schema.Trends]               = asking(trends.Trends)
	Alerts        Query[schema.List, schema.Alerts]                      = asking(trends.Alerts)
	Monitors      Query[schema.MonitorsQuery, schema.Monitors]           = asking(monitors.List)
	MonitorTest   Query[schema.MonitorTestQuery, schema.MonitorEvents]   = asking(monitors.Test)
	MonitorLog    Query[schema.MonitorEventsQuery, schema.MonitorEvents] = asking(monitors.Events)
	Phrases       Query[schema.PhrasesQuery, schema.Phrases]             = asking(phrases.Phrases)
	Keyphrases    Query[schema.KeyphrasesQuery, schema.Keyphrases]       = asking(keyphrases.Keyphrases)
	Status        Query[schema.Query, schema.Status]                     = asking(operations.Status)
	Verify        Query[schema.Query, schema.Verification]               = asking(operations.Verify)
)
