package categories

import (
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// Event returns a prediction as a message of at most limit bytes. One that is
// too long would stop all that follow, so it loses its longest parts and is marked truncated.
func Event(prediction schema.Prediction, limit int) ([]byte, error) {
	data, err := query.Encode(prediction)
	if err != nil || len(data) <= limit {
		return data, err
	}
	prediction.Truncated, prediction.Labels, prediction.Keywords, prediction.Keyphrases = true, nil, nil, nil
	prediction.Predicted = prediction.Predicted[:min(1, len(prediction.Predicted))]
	if data, err = query.Encode(prediction); err != nil || len(data) <= limit {
		return data, err
	}
	prediction.Meta = nil
	return query.Encode(prediction)
}
