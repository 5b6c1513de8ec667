package store

import (
	"maps"
	"time"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

var defaultJobs = map[string]schema.Job{
	schema.JobTerms:       {Size: 100},
	schema.JobCategories:  {Size: 20, Period: schema.Duration(2 * time.Second)},
	schema.JobClassifier:  {Period: schema.Duration(10 * time.Second)},
	schema.JobDimensions:  {Size: 100, Period: schema.Duration(time.Minute)},
	schema.JobTopics:      {Size: 20, Period: schema.Duration(30 * time.Second)},
	schema.JobTrends:      {Size: 50, Period: schema.Duration(2 * time.Second)},
	schema.JobPhrases:     {Size: 100, Period: schema.Duration(2 * time.Second)},
	schema.JobPredictions: {Size: 5},
	schema.JobAlerts:      {Size: 3},
}

// DefaultSettings returns the settings of a new corpus that changes none.
func DefaultSettings(name string, analyzer schema.Analyzer) schema.Corpus {
	return withDefaults(schema.Corpus{
		Name: name, Analyzer: analyzer, Limits: document.DefaultLimits,
		Storage: schema.Storage{Replicas: 1, MaxBytes: 256 << 20},
		Model:   schema.DefaultModel(), Trends: schema.DefaultTrendSettings(),
	})
}

// withDefaults fills in what the release that stored these settings did not have.
func withDefaults(settings schema.Corpus) schema.Corpus {
	jobs := maps.Clone(defaultJobs)
	maps.Copy(jobs, settings.Jobs)
	settings.Jobs = jobs
	return settings
}
