package cli

import (
	"fmt"
	"testing"

	"github.com/fqstream/fqstream/schema"
)

func TestMaxLagNamesTheLateStages(t *testing.T) {
	status := &schema.Status{
		Workers: []schema.Worker{{Stage: "ingest"}},
		Lag:     []schema.Lag{{Stage: "ingest", Messages: 200, Seconds: 1}, {Stage: "aggregate", Messages: 3, Seconds: 45}},
	}
	for text, want := range map[string]string{
		"200": "<nil>",
		"45s": "<nil>",
		"199": "past --max-lag 199: ingest is 200 messages and 1s behind",
		"30s": "past --max-lag 30s: aggregate is 3 messages and 45s behind, and has no worker: start one",
	} {
		var limit lagLimit
		if err := limit.UnmarshalText([]byte(text)); err != nil || fmt.Sprint(limit.check(status)) != want {
			t.Errorf("--max-lag %s gives %v, %v", text, err, limit.check(status))
		}
	}
}

func TestOnlyLoopbackIsUnexposed(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:1": false, "localhost:1": false, "[::1]:1": false, ":1": true, "0.0.0.0:1": true, "[::]:1": true, "worker:1": true,
	} {
		if isExposed(address) != want {
			t.Errorf("isExposed(%q) is not %v", address, want)
		}
	}
}
