package topics_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// Each of the 1,000 documents has two entries: oak or elm, and a word of its own.
func TestAFitPastItsBoundsUsesASampleAndSaysSo(t *testing.T) {
	var lines strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&lines, `{"id":"%d","text":"%s own%d"}`+"\n", i, []string{"oak oak oak", "elm elm"}[i%2], i)
	}
	snapshot := countsOf(t, lines.String())
	for _, c := range []struct {
		bounds    topics.Bounds
		documents float64
		reason    string
	}{
		{topics.Bounds{Documents: 1000, Entries: 2000, Terms: 1002}, 1000, ""},
		{topics.Bounds{Documents: 800, Entries: 2000, Terms: 1002}, 640, "of the 1,000 documents"},
		{topics.Bounds{Documents: 1000, Entries: 600, Terms: 1002}, 150, "of the 1,000 documents"},
		{topics.Bounds{Documents: 1000, Entries: 2000, Terms: 2}, 1000, "the 2 commonest of 1,002 terms"},
	} {
		fitted, err := topics.Fit(t.Context(), snapshot, "", c.bounds, lsi.Fit, unweighted)
		testbed.Must(t, err)
		data, err := fitted.Encode()
		testbed.Must(t, err)
		model, err := topics.Decode(data)
		testbed.Must(t, err)
		view, err := model.View(t.Context(), snapshot, 1)
		testbed.Must(t, err)
		reply, err := topics.Describe(t.Context(), view, nil, schema.TopicsQuery{})
		testbed.Must(t, err)
		if spread := 3 * math.Sqrt(c.documents*(1-c.documents/1000)); math.Abs(float64(model.Documents)-c.documents) > spread {
			t.Errorf("%v fitted %d documents", c.bounds, model.Documents)
		}
		if !strings.Contains(reply.Reason, c.reason) || (reply.Reason == "") != (c.reason == "") || reply.Sample != model.Documents%1000 {
			t.Errorf("%v says %q, and a sample of %d", c.bounds, reply.Reason, reply.Sample)
		}
		if first, second := reply.Topics[0].Terms[0].Term, reply.Topics[1].Terms[0].Term; first != "oak" || second != "elm" {
			t.Errorf("%v finds %s and %s", c.bounds, first, second)
		}
		for ref := range snapshot.Documents.All() {
			if view.Direction(ref) == nil {
				t.Fatalf("%v leaves document %s out of the space", c.bounds, ref.ID())
			}
		}
	}
}
