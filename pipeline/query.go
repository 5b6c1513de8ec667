package pipeline

import (
	"context"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/schema"
)

// Query is a question with requests of type Q and replies of type R.
type Query[Q, R any] struct {
	ask func(context.Context, *Client, Q) (*R, error)
}

func query[Q api.Request, R any](command api.Command[Q, R]) Query[Q, R] {
	return Query[Q, R]{func(ctx context.Context, c *Client, request Q) (*R, error) {
		return remote.Ask(ctx, c.catalog.Conn(), c.corpus, command, request)
	}}
}

// Ask returns the whole answer, however many replies it takes. Unless the request
// sets MinAsOf, the answer includes everything that was confirmed before the call.
func Ask[Q, R any](ctx context.Context, c *Client, query Query[Q, R], request Q) (*R, error) {
	return query.ask(ctx, c, request)
}

// The queries. Each is described with its request's type.
var (
	Stats       Query[schema.Query, schema.Stats]                   = query(api.Stats)
	Config      Query[schema.Query, schema.Config]                  = query(api.Config)
	Rejected    Query[schema.List, schema.Rejections]               = query(api.Rejected)
	Analyze     Query[schema.AnalyzeQuery, schema.Analysis]         = query(api.Analyze)
	Terms       Query[schema.TermsQuery, schema.Terms]              = query(api.Terms)
	Documents   Query[schema.DocumentsQuery, schema.Documents]      = query(api.Documents)
	Compare     Query[schema.CompareQuery, schema.Comparison]       = query(api.Compare)
	Categories  Query[schema.CategoriesQuery, schema.Categories]    = query(api.Categories)
	Classify    Query[schema.ClassifyQuery, schema.Classifications] = query(api.Classify)
	Predict     Query[schema.PredictQuery, schema.Predictions]      = query(api.Predict)
	Predictions Query[schema.List, schema.Predictions]              = query(api.Predictions)
	Dimensions  Query[schema.DimensionsQuery, schema.Dimensions]    = query(api.Dimensions)
	Topics      Query[schema.TopicsQuery, schema.Topics]            = query(api.Topics)
	Map         Query[schema.MapQuery, schema.Map]                  = query(api.Map)
	Vectors     Query[schema.VectorsQuery, schema.Vectors]          = query(api.Vectors)
	Search      Query[schema.SearchQuery, schema.Search]            = query(api.Search)
	Similar     Query[schema.SimilarQuery, schema.Similar]          = query(api.Similar)
	Related     Query[schema.RelatedQuery, schema.Related]          = query(api.Related)
	Weights     Query[schema.WeightsQuery, schema.Weights]          = query(api.Weights)
	Trends      Query[schema.TrendsQuery, schema.Trends]            = query(api.Trends)
	Alerts      Query[schema.List, schema.Alerts]                   = query(api.Alerts)
	Phrases     Query[schema.PhrasesQuery, schema.Phrases]          = query(api.Phrases)
	Status      Query[schema.Query, schema.Status]                  = query(api.Status)
	Verify      Query[schema.Query, schema.Verification]            = query(api.Verify)
)
