package main

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestALineFromAnOpenPipeIsCounted(t *testing.T) {
	for format, lines := range map[string][]string{"jsonl": {`{"text":"oak"}`, `{"text":"elm"}`}, "csv": {"id,text\n1,oak", "2,elm"}} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			url := testbed.Broker(t)
			env := testbed.Env(t, url)
			corpus := testbed.Corpus(t, env, testbed.Settings(t, "default"))
			stages, err := embedded.StartStages(env)
			testbed.Must(t, err)
			defer func() { testbed.Must(t, stages.Stop(nil)) }()

			feed := exec.CommandContext(t.Context(), "fqstream", "feed", "--nats", url, "--format", format, "-")
			pipe, err := feed.StdinPipe()
			testbed.Must(t, err)
			testbed.Must(t, feed.Start())
			for i, line := range lines {
				_, err := fmt.Fprintln(pipe, line)
				testbed.Must(t, err)
				testbed.Eventually(t, "the line is counted", func() bool {
					manifest, err := corpus.Counts.Manifest(t.Context())
					return err == nil && manifest.Tally.Documents == uint64(i+1)
				})
			}
			testbed.Must(t, pipe.Close())
			testbed.Must(t, feed.Wait())
		})
	}
}
