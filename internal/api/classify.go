package api

import "github.com/fqstream/fqstream/schema"

// The queries on category models.
var (
	Classify = Command[schema.ClassifyQuery, schema.Classifications]{"classify",
		flat(func(r *schema.Classifications) *[]schema.Classification { return &r.Results })}
	Predict     = Command[schema.PredictQuery, schema.Predictions]{"predict", predictionList}
	Predictions = Command[schema.List, schema.Predictions]{"predictions", predictionList}

	predictionList = flat(func(r *schema.Predictions) *[]schema.Prediction { return &r.Predictions })
)
