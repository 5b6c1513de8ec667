package store

import (
	"cmp"
	"maps"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// DefaultSettings returns a new corpus's default settings, with no jobs; questions.NewCorpus adds them.
func DefaultSettings(name string, analyzer schema.Analyzer) schema.Corpus {
	return schema.Corpus{
		Name: name, Analyzer: analyzer, Limits: document.DefaultLimits, Jobs: map[string]schema.Job{},
		Storage:  schema.Storage{Replicas: 1, MaxBytes: 256 << 20},
		Counting: schema.Counting{KeepText: true},
		Model:    schema.DefaultModel(), Trends: schema.DefaultTrendSettings(),
	}
}

// WithJobs returns a copy of the catalog that fills in these defaults for any job that a stored corpus lacks.
func (c Catalog) WithJobs(defaults map[string]schema.Job) *Catalog {
	c.jobs = defaults
	return &c
}

// withDefaults fills in what the release that stored these settings did not have.
func (c *Catalog) withDefaults(settings schema.Corpus) schema.Corpus {
	jobs := map[string]schema.Job{}
	maps.Copy(jobs, c.jobs)
	maps.Copy(jobs, settings.Jobs)
	settings.Jobs = jobs
	settings.Counting.KeepText = CutTextMark(&settings) || settings.Counting.KeepText
	limits, defaults := &settings.Limits, document.DefaultLimits
	limits.NormalizedBytes = cmp.Or(limits.NormalizedBytes, defaults.NormalizedBytes)
	limits.Tokens = cmp.Or(limits.Tokens, defaults.Tokens)
	limits.Terms = cmp.Or(limits.Terms, defaults.Terms)
	limits.Cells = cmp.Or(limits.Cells, defaults.Cells)
	return settings
}
