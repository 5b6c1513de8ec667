package contrast_test

import (
	"fmt"
	"math"
	"net/http"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/schema"
)

const documents = `{"time":"2025-03-01","text":"oak","tags":["north"]}
{"time":"2025-03-02","text":"elm","tags":["north"]}
{"time":"2025-03-02","text":"elm fir","tags":["south"]}
{"time":"2025-03-03","text":"oak oak oak fir","tags":["north"]}
{"time":"2025-03-03","text":"elm fir","tags":["south"]}
{"time":"2025-03-03","text":"ash","tags":["west"]}`

func summary(c schema.Contrast) string {
	text := fmt.Sprint(c.Documents, "/", c.AgainstDocuments)
	for i, terms := range [][]schema.ContrastTerm{c.More, c.Less} {
		for _, t := range terms {
			text += fmt.Sprintf(" %c%s:%d/%d", "+-"[i], t.Term, t.Documents, t.AgainstDocuments)
		}
	}
	return text
}

func TestContrastsByHand(t *testing.T) {
	s := site.Start(t)
	site.Post[struct{}](s, "docs", documents)
	for request, want := range map[string]string{
		`{"where":"tag:north"}`:                                                                "3/3 +oak:2/0 -ash:0/1 -elm:1/2 -fir:1/2",
		`{"where":"tag:north","exclude_terms":["Oaks"],"top":1}`:                               "3/3 -ash:0/1",
		`{"where":"-tag:west","top":1}`:                                                        "5/1 +elm:3/0 -ash:0/1",
		`{"where":"tag:north","against":"tag:south","since":"2025-03-03"}`:                     "1/1 +oak:1/0 -elm:0/1",
		`{"where":"tag:north","against":"previous","since":"2025-03-03","until":"2025-03-04"}`: "1/1 +fir:1/0 +oak:1/0 -elm:0/1",
		`{"where":"*"}`: "6/0",
	} {
		if got := summary(site.Post[schema.Contrast](s, "contrast", request)); got != want {
			t.Errorf("%s gives %q, and should give %q", request, got, want)
		}
	}
	// Oak is in 2 of the 6 documents, both on a side that has half of them: 2/6 · log₂ 2.
	if got := site.Post[schema.Contrast](s, "contrast", `{"where":"tag:north"}`).More[0].Score; math.Abs(got-1.0/3) > 1e-12 {
		t.Errorf("oak scores %g", got)
	}
	for _, request := range []string{`{}`, `{"where":"oak","against":"previous"}`, `{"where":"oak","against":"(elm"}`} {
		if status, reply := s.Call(http.MethodPost, site.Path+"contrast", request); status != http.StatusBadRequest {
			t.Errorf("%s gives %d %s", request, status, reply)
		}
	}
}
