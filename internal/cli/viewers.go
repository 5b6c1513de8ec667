package cli

import (
	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

// viewer writes one message of a subject for people.
type viewer func(page *render.Page, data []byte, top int) error

func view[T any](write func(page *render.Page, message *T, top int)) viewer {
	return func(page *render.Page, data []byte, top int) error {
		var message T
		if err := json.Unmarshal(data, &message); err != nil {
			return err
		}
		write(page, &message, top)
		return nil
	}
}

func first[T any](list []T, top int) []T {
	if top <= 0 {
		return list
	}
	return list[:min(top, len(list))]
}

// viewers holds the subjects that can be watched.
var viewers = map[string]viewer{
	schema.SubjectRejected: view(func(page *render.Page, r *schema.Rejection, _ int) { page.Rejection(*r) }),
	schema.SubjectScores + "." + schema.JobTerms: view(func(page *render.Page, terms *schema.Terms, top int) {
		terms.Terms = first(terms.Terms, top)
		page.Terms(terms, "documents")
	}),
	schema.SubjectScores + "." + schema.JobPhrases: view(func(page *render.Page, phrases *schema.Phrases, top int) {
		phrases.Terms = first(phrases.Terms, top)
		page.Phrases(phrases)
	}),
	schema.SubjectPredictions: view(func(page *render.Page, p *schema.Prediction, _ int) { page.Prediction(*p) }),
	schema.SubjectScores + "." + schema.JobCategories: view(func(page *render.Page, reply *schema.Categories, top int) {
		reply.Categories = first(reply.Categories, top)
		page.CategoriesAndModel(reply)
	}),
	schema.SubjectScores + "." + schema.JobDimensions: view(func(page *render.Page, d *schema.Dimensions, _ int) { page.Cuts(d) }),
	schema.SubjectScores + "." + schema.JobTopics: view(func(page *render.Page, topics *schema.Topics, top int) {
		page.TopicTable(first(topics.Topics, top))
		page.Reason(topics.Reason)
	}),
	schema.SubjectScores + "." + schema.JobTrends: view(func(page *render.Page, trends *schema.Trends, top int) {
		trends.Terms = first(trends.Terms, top)
		page.Trends(trends)
	}),
	schema.SubjectAlerts: view(func(page *render.Page, alert *schema.Alert, top int) {
		alert.Examples = first(alert.Examples, top)
		page.Alert(*alert)
	}),
}
