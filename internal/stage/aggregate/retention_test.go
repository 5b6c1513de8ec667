package aggregate

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestRemovedTextIsFreedWithinADay(t *testing.T) {
	ctx := t.Context()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news"))
	a, err := takeOver(ctx, corpus, zerolog.Nop())
	testbed.Must(t, err)
	storedTexts := func() int {
		_, last, err := corpus.Docs.Extent(ctx)
		for testbed.Must(t, err); a.tables.AsOf() < last; {
			testbed.Must(t, a.rescue(ctx))
		}
		for a.tables.AsOf() > a.sealed || a.writer.Unfinished() {
			testbed.Must(t, a.commit(ctx))
		}
		manifest, err := corpus.Counts.Manifest(ctx)
		testbed.Must(t, err)
		return manifest.Texts[0].Rows
	}
	for _, lines := range []string{
		`{"id":1,"text":"a"}` + "\n" + `{"id":2,"text":"b"}` + "\n" + `{"id":3,"text":"c"}` + "\n" + `{"id":4,"text":"d"}`, `{"id":2,"delete":true}`,
	} {
		_, err := corpus.Docs.Publish(ctx, store.NewID(), []byte(lines))
		testbed.Must(t, err)
		storedTexts()
	}
	for _, after := range []struct{ hours, texts int }{{1, 4}, {23, 3}} {
		testbed.Must(t, compactIfDue(ctx, corpus, time.Now().Add(time.Duration(after.hours)*time.Hour)))
		if got := storedTexts(); got != after.texts {
			t.Errorf("%d hours after the removal, %d texts are stored", after.hours, got)
		}
	}
}
