package store

import (
	"maps"

	"github.com/fqstream/fqstream/internal/document"
	"github.com/fqstream/fqstream/schema"
)

var defaultJobs = map[string]schema.Job{
	schema.JobTerms: {Size: 100},
}

// DefaultSettings returns the settings of a new corpus that changes none.
func DefaultSettings(name string, analyzer schema.Analyzer) schema.Corpus {
	return withDefaults(schema.Corpus{
		Name: name, Analyzer: analyzer, Limits: document.DefaultLimits,
		Storage: schema.Storage{Replicas: 1, MaxBytes: 256 << 20},
	})
}

// withDefaults fills in what the release that stored these settings did not have.
func withDefaults(settings schema.Corpus) schema.Corpus {
	jobs := maps.Clone(defaultJobs)
	maps.Copy(jobs, settings.Jobs)
	settings.Jobs = jobs
	return settings
}
