//go:build slow && linux

package faults

import (
	"slices"

	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// addMonitor watches for the one document of each message that nothing later touches.
func (r *trial) addMonitor() {
	_, err := monitors.Add(r.t.Context(), r.corpus, schema.NewMonitor{Name: "kept", Condition: schema.Condition{Where: "kept"}, Webhook: r.receiver.URL})
	testbed.Must(r.t, err)
}

// checkMatches waits until the webhook has had the document of every confirmed message, and expects them in order and no others.
func (r *trial) checkMatches() {
	var want, got []string
	log, _ := r.producer.confirmed()
	for _, message := range log {
		if len(message) > 0 {
			want = append(want, message[0].ID)
		}
	}
	want = slices.Compact(want) // A message that was stored twice may match twice.
	testbed.Eventually(r.t, "the webhook has the last match", func() bool {
		got = slices.Compact(r.receiver.Documents("kept"))
		return slices.Contains(got, want[len(want)-1])
	})
	if len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		r.t.Fatalf("the webhook had %q, and should have had %q", got, want)
	}
}
