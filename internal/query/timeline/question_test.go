package timeline_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/schema"
)

// Paris put its clocks forward on 30 March 2025, at 01:00 UTC, and back on 26 October, at 01:00 UTC.
const documents = `{"time":"2025-03-29T22:59:59Z","text":"storm","labels":["a","b"]}
{"time":"2025-03-29T23:00:00Z","text":"storm","labels":["b"]}
{"time":"2025-03-30T21:59:59Z","text":"calm","labels":["c"]}
{"time":"2025-03-30T22:00:00Z","text":"storm"}
{"time":"2025-04-01T12:00:00Z","text":"calm"}
{"time":"2025-10-26T00:30:00Z","text":"storm"}
{"time":"2025-10-26T01:30:00Z","text":"storm"}`

func TestTimelinesByHand(t *testing.T) {
	s := site.Start(t)
	site.Post[struct{}](s, "docs", documents)
	for request, want := range map[string]string{
		`"until":"2025-04-02"`:                                   "03-29T00Z 2/2, 03-30T00Z 1/2, 03-31T00Z 0/0, 04-01T00Z 0/1",
		`"since":"2025-03-30T22:00:00Z","until":"2025-03-31"`:    "03-30T00Z 1/1",
		`"until":"2025-04-01","interval":"7d"`:                   "03-27T00Z 3/4", // 1970 began on a Thursday.
		`"until":"2025-03-31","timezone":"Europe/Paris"`:         "03-29T00+01 1/1, 03-30T00+01 1/2, 03-31T00+02 1/1",
		`"until":"2025-03-31","timezone":"+01:00"`:               "03-29T00+01 1/1, 03-30T00+01 2/3, 03-31T00+01 0/0",
		`"since":"1h","interval":"1h","timezone":"Europe/Paris"`: "10-26T02+02 1/1, 10-26T02+01 1/1",
		`"until":"2025-03-31","by":"label"`:                      "03-29T00Z 2/2 map[a:1 b:2], 03-30T00Z 1/2",
		`"until":"2025-03-30","by":"label","top":1`:              "03-29T00Z 2/2 map[b:2]",
		`"until":"2025-04-02","buckets":3`:                       "03-29T00Z 3/4, 03-31T00Z 0/1", // Two days is the first round length past half the span.
		`"since":"2026-01-01"`:                                   "",
	} {
		var got []string
		for _, b := range site.Post[schema.Timeline](s, "timeline", `{"where":"storm",`+request+`}`).Buckets {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %d/%d %v", b.Start.Format("01-02T15Z07"), b.Documents, b.Total, b.Groups), " map[]"))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gives %q, and should give %q", request, got, want)
		}
	}
	if got := site.Post[schema.Timeline](s, "timeline", `{}`); got.Documents != 7 || time.Duration(got.Interval) != 24*time.Hour {
		t.Errorf("with no filter there are %d documents, in intervals of %s", got.Documents, got.Interval)
	}
	for request, want := range map[string]int{
		`{"interval":"1s"}`: http.StatusRequestEntityTooLarge, `{"interval":"1500ms"}`: http.StatusBadRequest,
		`{"buckets":1}`: http.StatusBadRequest, `{"buckets":9,"interval":"1h"}`: http.StatusBadRequest,
		`{"timezone":"Mars/Olympus"}`: http.StatusBadRequest, `{"timezone":"Local"}`: http.StatusBadRequest, `{"by":"colour"}`: http.StatusBadRequest,
	} {
		if status, reply := s.Call(http.MethodPost, site.Path+"timeline", request); status != want {
			t.Errorf("%s gives %d %.200s, and should give %d", request, status, reply, want)
		}
	}
	if _, reply := s.Call(http.MethodPost, site.Path+"timeline", `{"interval":3600}`); !strings.Contains(string(reply), "give a span of time") {
		t.Errorf("an interval without a unit gives %s", reply)
	}
}
