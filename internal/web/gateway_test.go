package web_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

const get, post = http.MethodGet, http.MethodPost

func zipped(text string) string {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return data.String()
}

func expect(t *testing.T, s *site.Site, want int, mention, method, path, body string, headers ...string) {
	t.Helper()
	if status, reply := s.Call(method, path, body, headers...); status != want || !strings.Contains(string(reply), mention) {
		t.Errorf("%s %s %.40q %q: got %d %.300s; want %d and %q", method, path, body, headers, status, reply, want, mention)
	}
}

func TestEveryLayoutOfDocumentsCountsAlike(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	const a, b = `{"text":"oak oak elm"}`, `{"text":"ash"}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b)
	testbed.Must(t, err)
	layouts := []string{
		a + "\n" + b, "\ufeff" + a + "\r\n\r\n" + b + "\r\n", wide, zipped(a + "\n" + b),
		a + b, // curl -d @file removes the line breaks.
		"[" + a + "," + b + "]", "[\r\n  {\r\n    \"text\": \"oak oak elm\"\r\n  },\r\n  " + b + "\r\n]\r\n",
	}
	for _, body := range layouts {
		if receipt := site.Post[schema.Receipt](s, "docs", body); receipt.Accepted != 2 || receipt.Rejected != 0 {
			t.Errorf("%q: %+v", body, receipt)
		}
	}
	if stats, n := site.Post[schema.Stats](s, "stats", ""), uint64(len(layouts)); stats.Documents != 2*n || stats.Tokens != 4*n || stats.Terms != 3 {
		t.Errorf("after %d layouts: %+v", n, stats)
	}
}

func TestABadDocumentIsNamedAndTheRestCount(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	for body, want := range map[string][]int{
		"{\"text\":\"a\"}\n\n{\"text\":\n{\"id\":1}\n": {3, 4},
		"[\n{\"text\":\"a\"},\n\n7]":                   {4},
		"[4]\n{\"text\":\"a\"}":                        {1},
		"{\"text\":\"a\"}\n{\"text\":\"cut":            {2},
	} {
		receipt := site.Post[schema.Receipt](s, "docs", body)
		var lines []int
		for _, refused := range receipt.Rejections {
			lines = append(lines, refused.Line)
		}
		if receipt.Accepted != 1 || !slices.Equal(lines, want) {
			t.Errorf("%q: %+v, want lines %v refused", body, receipt, want)
		}
	}
	expect(t, s, 400, "line 1", post, site.Path+"docs", `{"txet":"a"}`)
	if stats := site.Post[schema.Stats](s, "stats", ""); stats.Documents != 4 || stats.Rejected != 6 {
		t.Errorf("%+v", stats)
	}
}

func TestTheSenderOfARelabelHearsOfAnUnknownID(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	expect(t, s, 200, `"rejections":[]}`, post, site.Path+"docs", `{"id":"a","text":"oak"}`)
	expect(t, s, 200, `"unknown_relabels":2,"last_unknown_relabel":"c"}`, post, site.Path+"docs",
		`[{"id":"b","relabel":["x"]},{"id":"c","relabel":["x"]},{"id":"a","relabel":["x"]}]`)
	expect(t, s, 200, `"unknown_relabels":0}`, post, site.Path+"docs", `[{"id":"b","text":"elm"},{"id":"b","relabel":["x"]}]`)
}

func TestBrokenJSONThatIsNotLinesIsRefusedWhole(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	for body, line := range map[string]int{
		`[{"text":"a"},{"text":"b"}`:                         1,
		`[{"text":"a"},]`:                                    1,
		"[\n{\"text\":\"a\"},\n{\"text\":\"b\"}":             3,
		"[\n{\"text\":\"a\"}\n{\"text\":\"b\"}\n]":           3,
		"[\n{\"text\":\"a\"}\n]\n\nmore":                     5,
		"{\r\n\"meta\":\r\n{\"text\":\"inner\"}\r\n\"text\"": 4,
	} {
		expect(t, s, 400, fmt.Sprintf("broken at line %d ", line), post, site.Path+"docs", body)
	}
	expect(t, s, 200, `"documents":0,`, post, site.Path+"stats", "")
}

func TestPostsThatShareMessagesKeepTheirOwnDocumentsInOrder(t *testing.T) {
	t.Parallel()
	const senders, posts = 16, 10
	s := site.Start(t)
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			for n := range posts {
				body := fmt.Sprintf(`{"id":"%[1]d-%[2]d","text":"oak oak oak"}{"text":"ash"}{"id":"%[1]d-%[2]d","text":"elm"}`, sender, n)
				expect(t, s, 200, `"accepted":3,`, post, site.Path+"docs", body)
			}
		})
	}
	group.Wait()
	if stats := site.Post[schema.Stats](s, "stats", ""); stats.Documents != 2*senders*posts || stats.Tokens != 2*senders*posts {
		t.Errorf("%+v", stats)
	}
}

func TestFailuresHaveTheirStatusAndAReason(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	expect(t, s, 400, "not valid JSON", post, site.Path+"terms", "{")
	expect(t, s, 400, "JSON object", post, site.Path+"terms?top=1", "")
	expect(t, s, 400, "gzip", post, site.Path+"docs", "{}", "Content-Encoding", "br")
	expect(t, s, 400, "cut off", post, site.Path+"docs", zipped(`{"text":"a"}`)[:20])
	expect(t, s, 400, "not a corpus name", post, "/v1/corpora/a.%3E/stats", "")
	expect(t, s, 400, "scores.terms", get, site.Path+"events?subject=docs", "")
	expect(t, s, 400, "malformed", get, site.Path+"events?subject=alerts;subject=rejected", "")
	expect(t, s, 400, "no parameters", post, site.Path+"docs?label=a", `{"text":"a"}`)
	expect(t, s, 404, "no query", post, site.Path+"stats%20x", "")
	expect(t, s, 404, "no corpus", post, "/v1/corpora/nesw/docs", `{"text":"a"}`)
	expect(t, s, 404, "no corpus", get, "/v1/corpora/nesw/events", "")
	expect(t, s, 404, "no file", get, "/static/..%2Fgateway.go", "")
	expect(t, s, 405, "use POST", get, site.Path+"stats", "")
	expect(t, s, 410, "expired", post, site.Path+"terms", `{"cursor":"a-b-1"}`)
	s.Env.Catalog.Conn().Close()
	expect(t, s, 503, "broker", post, site.Path+"stats", "")
	expect(t, s, 503, "broker", get, "/readyz", "")
}

func TestARequestPastALimitHasNoEffect(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Limits.BodyBytes, o.Limits.HeldBytes, o.Limits.Documents = 1000, 2000, 3 })
	const line = `{"text":"a"}` + "\n"
	padded := func(size int) string { return line + strings.Repeat(" ", size-len(line)) }
	expect(t, s, 413, "1000 B", post, site.Path+"docs", padded(1001))
	expect(t, s, 413, "unzipped", post, site.Path+"docs", zipped(padded(100_000)), "Content-Encoding", "gzip")
	expect(t, s, 413, "1000 B", post, site.Path+"classify", padded(1001))
	expect(t, s, 413, "over 3", post, site.Path+"docs", strings.Repeat(line, 4))
	expect(t, s, 413, "over 3", post, site.Path+"docs", line+"x\nx\nx")
	if unsized := s.Open(post, site.Path+"docs", io.MultiReader(strings.NewReader(padded(1001)))); unsized.StatusCode != http.StatusRequestEntityTooLarge { //nolint:bodyclose // Open sees to it.
		t.Errorf("a body of no stated length: status %d", unsized.StatusCode)
	}
	expect(t, s, 200, `"accepted":1`, post, site.Path+"docs", padded(1000))
	expect(t, s, 200, `"accepted":3`, post, site.Path+"docs", strings.Repeat(line, 3))
	expect(t, s, 200, `"documents":4,`, post, site.Path+"stats", "")
}

// stall sends the start of a request, and nothing more.
func stall(t *testing.T, s *site.Site, start string) net.Conn {
	conn, err := net.Dial("tcp", s.Server.Listener.Addr().String())
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, start)
	testbed.Must(t, err)
	return conn
}

func unfinished(route string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\n%800s", site.Path+route, `{"text":"a"}`+"\n")
}

func TestAStalledUploadTimesOut(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Limits.BodyTime = 50 * time.Millisecond })
	status := make([]byte, len("HTTP/1.1 408"))
	_, err := io.ReadFull(stall(t, s, unfinished("docs")), status)
	if err != nil || string(status) != "HTTP/1.1 408" {
		t.Errorf("got %q, %v", status, err)
	}
	if _, confirmed, err := s.Corpus.Docs.Extent(t.Context()); confirmed != 0 || err != nil {
		t.Errorf("%d messages were published, %v", confirmed, err)
	}
}

func TestAFullServerSaysSoAndRecovers(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*web.Options){
		"requests": func(o *web.Options) { o.Limits.Requests = 1 },
		"bytes":    func(o *web.Options) { o.Limits.HeldBytes = 1000 },
	} {
		t.Run(name, func(t *testing.T) {
			s := site.Start(t, limit)
			answers := func(want int) bool {
				status, _ := s.Call(post, site.Path+"stats", strings.Repeat(" ", 500))
				return status == want
			}
			var stalled []net.Conn
			// One that comes while the query is open is itself refused, so each try has a new one.
			testbed.Eventually(t, "a query is refused", func() bool {
				stalled = append(stalled, stall(t, s, unfinished("analyze")))
				return answers(429)
			})
			if name == "requests" {
				expect(t, s, 200, `"accepted":1`, post, site.Path+"docs", `{"text":"a"}`)
			}
			for _, conn := range stalled {
				_ = conn.Close()
			}
			testbed.Eventually(t, "a query is answered", func() bool { return answers(200) })
		})
	}
}

func TestOtherSitesCanNeitherReadNorWrite(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Hosts = []string{"Gateway"} })
	for _, headers := range [][]string{
		{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		{"Host", "rebound.example:8080", "Origin", "http://rebound.example:8080", "Sec-Fetch-Site", "same-origin"},
		{"Host", "localhost.rebound.example"}, {"Host", "127.0.0.1.rebound.example"},
	} {
		expect(t, s, 403, "forbidden", post, site.Path+"docs", `{"text":"a"}`, headers...)
		expect(t, s, 403, "forbidden", post, site.Path+"stats", "", headers...)
		for _, path := range []string{site.Path + "events", "/v1/corpora", "/metrics"} {
			expect(t, s, 403, "forbidden", get, path, "", headers...)
		}
		expect(t, s, 200, "ok", get, "/healthz", "", headers...)
	}
	for _, headers := range [][]string{{"Origin", s.Server.URL}, {"Host", "localhost:1"}, {"Host", "[::1]:1"}, {"Host", "gateway"}} {
		expect(t, s, 200, `"documents":0,`, post, site.Path+"stats", "", headers...)
	}
	expect(t, s, 200, "<title>", get, "/", "", "Sec-Fetch-Site", "cross-site") // A link to the dashboard works.
}

func TestATokenGuardsAllButTheProbesAndThePage(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Token = "sesame" })
	for path, method := range map[string]string{
		site.Path + "docs": post, site.Path + "stats": post, site.Path + "events": http.MethodHead, "/v1/corpora": get, "/v1/openapi.json": get, "/metrics": get,
	} {
		for _, wrong := range []string{"", "Bearer", "Bearer sesam", "Basic sesame"} {
			expect(t, s, 401, "", method, path, "", "Authorization", wrong)
		}
		expect(t, s, 200, "", method, path, "", "Authorization", "bearer sesame", "Host", "any.example")
	}
	for _, change := range []string{"add", "pause", "resume", "remove"} {
		expect(t, s, 401, "token", post, site.Path+"monitors/"+change, `{"name":"storms"}`)
	}
	for _, path := range []string{"/", "/static/dashboard.js", "/healthz", "/readyz"} {
		expect(t, s, 200, "", get, path, "")
	}
}

func TestThePageLoadsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	policy := s.Open(get, "/", nil).Header.Get("Content-Security-Policy") //nolint:bodyclose // Open sees to it.
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	_, page := s.Call(get, "/", "")
	var paths []string
	for _, match := range regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllSubmatch(page, -1) {
		path := "/" + string(match[1])
		paths = append(paths, path)
		status, text := s.Call(get, path, "")
		if status != 200 {
			t.Errorf("%s: status %d", path, status)
		}
		if line := regexp.MustCompile(`(?m)^(import|export)\b.*`).Find(text); line != nil {
			t.Errorf("%s still has %q: the modules are joined, so write it in a form that join.go knows", path, line)
		}
	}
	if !slices.Contains(paths, "/static/dashboard.js") {
		t.Errorf("found only %v", paths)
	}
}
