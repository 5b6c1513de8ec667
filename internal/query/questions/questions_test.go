package questions_test

import (
	"testing"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// A log that the store does not have would fail only when a service first serves a corpus.
func TestEveryJobsLogIsInTheStore(t *testing.T) {
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news"))
	for _, job := range questions.Jobs {
		if job.Start != nil {
			testbed.Must(t, job.Start(t.Context(), corpus, query.Origin{}))
		}
	}
	for subject, log := range corpus.Logs {
		if started, err := log.Started(t.Context()); !started && subject != schema.SubjectMonitors { // Each monitor has its own start.
			t.Errorf("no job starts the log of %s: %v", subject, err)
		}
	}
}
