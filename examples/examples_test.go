//go:build slow

package examples_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// TestSlowExamples needs curl and python3. The two scripts for the `nats` tool are not run.
func TestSlowExamples(t *testing.T) {
	built := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", built, "./go/...").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := site.Start(t)
	command := func(args []string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "FQSTREAM_URL="+s.Server.URL, "no_proxy=*"), os.Stderr
		return cmd
	}
	flags := []string{"-nats", s.Broker, "-corpus", "news"}
	for _, pair := range []struct {
		producer, subscriber []string
		input, word          string
	}{
		{[]string{"shell/produce-curl.sh", "-", "news"}, []string{"shell/subscribe-curl.sh", "news"}, `{"text":"oak"}`, "oak"},
		{[]string{"python/produce.py", "news"}, []string{"python/subscribe.py", "news"}, "elm\n", "elm"},
		{append([]string{filepath.Join(built, "producer")}, flags...), append([]string{filepath.Join(built, "subscriber")}, flags...), "ash\n", "ash"},
	} {
		producer, subscriber := command(pair.producer), command(pair.subscriber)
		producer.Stdin = strings.NewReader(pair.input)
		testbed.Must(t, producer.Run())
		output, err := subscriber.StdoutPipe()
		testbed.Must(t, err)
		testbed.Must(t, subscriber.Start())
		for lines := bufio.NewScanner(output); !strings.Contains(lines.Text(), pair.word); {
			if !lines.Scan() {
				t.Fatalf("%s ended before it showed %q", pair.subscriber[0], pair.word)
			}
		}
		_ = subscriber.Process.Kill()
		_ = subscriber.Wait()
	}
}
