package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// distinctWords returns a document whose batch takes about 20 bytes a word.
func distinctWords(seq uint64, words int) batch.Raw {
	data := []byte(`{"text":"`)
	for i := range words {
		data = fmt.Appendf(data, "%d-%d ", seq, i)
	}
	return batch.Raw{Seq: seq, Data: append(data, `"}`...)}
}

func TestABatchPastThePayloadLimitIsSplitDownToAMarker(t *testing.T) {
	t.Parallel()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "large"))
	counter, err := batch.NewCounter(corpus.Settings())
	testbed.Must(t, err)
	raws := []batch.Raw{distinctWords(1, 35_000), distinctWords(2, 35_000), distinctWords(3, 70_000), distinctWords(4, 1)}
	_, err = publish(t.Context(), corpus, counter, raws)
	testbed.Must(t, err)

	batches, err := corpus.Batches.Pull(t.Context())
	testbed.Must(t, err)
	defer batches.Stop()
	var got []string
	for len(got) < len(raws) {
		message, err := batches.Next(t.Context())
		testbed.Must(t, err)
		decoded, err := batch.Decode(message.Data())
		testbed.Must(t, err)
		for _, m := range decoded.Messages {
			got = append(got, fmt.Sprint(m.Seq, m.Kind == batch.Marker, len(decoded.Terms)))
		}
	}
	if want := []string{"1 false 35000", "2 false 35000", "3 true 0", "4 false 1"}; !slices.Equal(got, want) {
		t.Errorf("sequence, marker and terms are %q, want %q", got, want)
	}
}

func TestTheBytesToGatherFollowTheLastBatch(t *testing.T) {
	t.Parallel()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "large"))
	ahead, limit := newWindow(corpus), corpus.Batches.MaxBytes()
	for batchBytes, want := range map[int]int{1: limit * 8 / 5, 50: limit * 4 / 5, 100: limit * 2 / 5, 900: limit / 5} {
		if ahead.observe(100, batchBytes); ahead.enough() != want {
			t.Errorf("after 100 bytes counted to %d, it gathers %d, want %d", batchBytes, ahead.enough(), want)
		}
	}
}

func TestAWorkerStaysWithinItsWindowOfTheAggregator(t *testing.T) {
	// With this context, admit returns at once where it would wait.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	ahead := newWindow(nil)
	ahead.observe(100, 50)
	for _, step := range []struct {
		applied, seq uint64
		admitted     bool
	}{
		{0, 2, true}, {0, 3, true}, {0, 4, false},
		{0, 1, true}, // The aggregator can go no further without it.
		{2, 4, false}, {3, 5, true},
	} {
		ahead.advance(step.applied)
		if err := ahead.admit(ended, step.seq, step.seq, windowBytes); errors.Is(err, context.Canceled) == step.admitted {
			t.Errorf("%+v: got %v", step, err)
		}
	}
}
