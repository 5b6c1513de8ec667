package feed_test

import (
	"testing"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

func TestKeepLabelsIsFencedFromTheFirstRelease(t *testing.T) {
	settings := testbed.Settings(t, "old")
	settings.Analyzer.Version, settings.Counting.KeepText = analysis.FirstVersion, false
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), settings)
	feeder := feed.NewFeeder(t.Context(), corpus)
	feeder.KeepLabels = true
	for _, line := range []string{`{"id":"a","text":"x"}`, `{"id":"b","text":"y","keep_labels":false}`} {
		_, err := feeder.Feed(source.Record{Data: []byte(line)})
		testbed.Must(t, err)
	}
	progress, err := feeder.Close()
	testbed.Must(t, err)
	var sent string
	for seq := range progress.LastSeq {
		message, _, err := corpus.Docs.Message(t.Context(), seq+1)
		testbed.Must(t, err)
		sent += string(message.Data)
	}
	if want := `{"version":2}{"keep_labels":true,"id":"a","text":"x"}` + "\n" + `{"id":"b","text":"y","keep_labels":false}` + "\n"; sent != want {
		t.Errorf("sent %q, want %q", sent, want)
	}
}
