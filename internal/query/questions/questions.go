// Package questions is the one list of what can be asked. The scorers' routes and jobs, a corpus's
// default jobs, the subjects that can be followed, and the OpenAPI document all follow from it.
package questions

import (
	"maps"
	"slices"
	"strings"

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
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// All is every question that a scorer answers.
var All = []query.Descriptor{
	terms.StatsOf.Describe(), operations.Config.Describe(), operations.Status.Describe(), operations.Verify.Describe(), operations.Rejected.Describe(),
	terms.Analyze.Describe(), terms.Terms.Describe(), terms.Documents.Describe(), terms.Compare.Describe(),
	documents.Get.Describe(), phrases.Phrases.Describe(), timeline.Timeline.Describe(), contrast.Contrast.Describe(),
	keyphrases.Keyphrases.Describe(),
	stories.Stories.Describe(), trends.Trends.Describe(), trends.Alerts.Describe(),
	monitors.List.Describe(), monitors.Test.Describe(), monitors.Events.Describe(),
	categories.Categories.Describe(), categories.Classify.Describe(), categories.Predict.Describe(), categories.Predictions.Describe(),
	categories.ReviewNext.Describe(), categories.ReviewSuspect.Describe(),
	// The topics job starts before the dimensions job, since search needs its model.
	topics.Topics.Describe(), topics.Dimensions.Describe(), topics.Map.Describe(), topics.Vectors.Describe(),
	themes.Themes.Describe(),
	search.Search.Describe(), search.Similar.Describe(), topics.Related.Describe(), topics.Weights.Describe(),
}

// What follows from [All].
var (
	ByName = map[string]query.Descriptor{}
	Jobs   []query.Job
	// DefaultJobs holds each job's default settings, by its name.
	DefaultJobs = map[string]schema.Job{}
	// Subjects holds the subjects that people can follow, by name.
	Subjects = map[string]query.Subject{}
	// Fields holds the fields of filters that models supply.
	Fields []query.Field
)

func init() {
	for _, question := range All {
		ByName[question.Name], Jobs, Fields = question, append(Jobs, question.Jobs...), append(Fields, question.Fields...)
		for _, job := range question.Jobs {
			DefaultJobs[job.Name] = job.Defaults
		}
		for _, subject := range question.Subjects {
			Subjects[subject.Name] = subject
		}
	}
}

// SubjectsUnder returns, in order, the subjects with this name or beneath it. The empty name gives all.
func SubjectsUnder(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(Subjects)), func(subject string) bool {
		return name != "" && subject != name && !strings.HasPrefix(subject, name+".")
	})
}

// NewCorpus returns a new corpus's default settings, jobs included.
func NewCorpus(name string, analyzer schema.Analyzer) schema.Corpus {
	settings := store.DefaultSettings(name, analyzer)
	settings.Jobs = maps.Clone(DefaultJobs)
	return settings
}
