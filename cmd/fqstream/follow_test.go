package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestAFollowedFeedIsSentOnceAcrossAFailureAndARestart(t *testing.T) {
	t.Parallel()
	var polls, items atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body := "<rss><channel>"
		for i := range items.Load() {
			body += fmt.Sprintf("<item><guid>%d</guid><title>oak</title></item>", i)
		}
		_, _ = fmt.Fprint(w, body+"</channel></rss>")
	}))
	defer server.Close()
	data := t.TempDir()
	for _, added := range []int32{2, 1} {
		items.Add(added)
		feed := exec.CommandContext(t.Context(), "fqstream", "feed", "--data", data, "--follow", server.URL, "--poll", "1s", "--json")
		output, err := feed.StdoutPipe()
		testbed.Must(t, err)
		testbed.Must(t, feed.Start())
		if line, err := bufio.NewReader(output).ReadString('\n'); !strings.Contains(line, fmt.Sprintf(`"accepted":%d,`, added)) {
			t.Errorf("with %d new items, got %q, %v", added, line, err)
		}
		testbed.Must(t, feed.Process.Signal(os.Interrupt))
		testbed.Must(t, feed.Wait())
	}
	for command, want := range map[string]string{"stats --json": `"documents":3,`, "status": server.URL + ": last success "} {
		output, err := exec.CommandContext(t.Context(), "fqstream", append(strings.Fields(command), "--data", data)...).Output()
		if err != nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %s, %v", command, output, err)
		}
	}
}
