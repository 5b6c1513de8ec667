package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// The demo goes round the stories for ever. Its window is shorter than a round, so none is counted twice.
const (
	demoPace   = time.Second
	demoWindow = 280
	// demoMonth is how much later each round is dated. The stories keep their own spacing, since time is what parts one event from the next.
	demoMonth = 30 * 24 * time.Hour
	// demoBacklog stories are fed at once, so that no view begins empty. The storm begins half a minute
	// after them, which leaves time to open the page and see it break.
	demoBacklog = 250
	// demoUnlabelled says that one story in this many comes without its label, for the viewer to give.
	demoUnlabelled = 4
)

// demoCorpus returns settings that suit the demo's pace, where the flags leave them open.
func (f corpusFlags) demoCorpus(settings schema.Corpus) (schema.Corpus, error) {
	counting := store.DefaultSettings(settings.Name, settings.Analyzer).Counting
	counting.Phrases, counting.FirstWindow = true, schema.Window{Documents: demoWindow}
	settings.Counting = f.Counting.over(counting)
	return settings, f.Settings.apply(&settings)
}

type story struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Title  string    `json:"title"`
	Text   string    `json:"text"`
	Labels []string  `json:"labels"`
	Tags   []string  `json:"tags"`
}

// replayExample publishes the example stories until ctx ends.
func replayExample(ctx context.Context, corpus *store.Corpus) error {
	if err := checkDemoCorpus(ctx, corpus); err != nil {
		return err
	}
	manifest, err := corpus.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	publisher := feed.NewPublisher(ctx, corpus)
	defer func() { _, _ = publisher.Close() }() // Stories that were not sent are no loss.
	lines := strings.Split(strings.TrimSpace(examples.News), "\n")
	var later time.Duration
	for n := 0; n < demoBacklog || stage.Sleep(ctx, demoPace); n++ {
		var next story
		if err := json.Unmarshal([]byte(lines[n%len(lines)]), &next); err != nil {
			return err
		}
		if n == 0 && manifest.Tally.NextRow > 0 { // An earlier demo fed this store, and time must not go back.
			later = time.UnixMicro(manifest.Tally.Watermark).Sub(next.Time).Truncate(demoMonth) + demoMonth
		} else if n > 0 && n%len(lines) == 0 {
			later += demoMonth
		}
		later = min(later, time.Since(next.Time)) // Once the rounds reach the present, they stay there.
		next.Time = next.Time.Add(later)
		if n >= demoBacklog && n%demoUnlabelled == 0 {
			next.Labels = nil
		}
		line, err := query.Encode(next)
		if err == nil {
			err = publisher.Add(line)
		}
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("the demo's feed: %w", err)
		}
	}
	return nil
}

// checkDemoCorpus keeps invented stories out of a corpus of real ones, which $FQSTREAM_CORPUS may name.
func checkDemoCorpus(ctx context.Context, corpus *store.Corpus) error {
	_, confirmed, err := corpus.Docs.Extent(ctx)
	if err == nil && confirmed > 0 && corpus.Settings().Counting.FirstWindow.Documents != demoWindow {
		return usageError("corpus %q has documents that the demo did not feed: name a new one with --corpus", corpus.Name())
	}
	return err
}
