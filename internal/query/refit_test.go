package query

import (
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
)

func TestARefitFollowsChange(t *testing.T) {
	fitted := time.Unix(1000, 0)
	model := store.Model{AsOf: 7, Rows: 1500, Documents: 1000, Fitted: fitted}
	for _, c := range []struct {
		change string
		now    counts.Tally
		want   time.Time
	}{
		{"none", counts.Tally{AsOf: 7, NextRow: 1500, Documents: 1000}, time.Time{}},
		{"19 added", counts.Tally{AsOf: 8, NextRow: 1519, Documents: 1019, Tokens: 2e6}, fitted.Add(200 * time.Second)},
		{"19 added to a huge corpus", counts.Tally{AsOf: 8, NextRow: 1519, Documents: 1019, Tokens: 1e12}, fitted.Add(time.Hour)},
		{"20 added", counts.Tally{AsOf: 8, NextRow: 1520, Documents: 1020, Tokens: 2e6}, fitted},
		{"20 deleted", counts.Tally{AsOf: 8, NextRow: 1500, Documents: 980, Tokens: 2e6}, fitted},
		{"10 replaced", counts.Tally{AsOf: 8, NextRow: 1510, Documents: 1000, Tokens: 2e6}, fitted},
	} {
		if got := refitAt(model, c.now); !got.Equal(c.want) {
			t.Errorf("%s: got %v, want %v", c.change, got, c.want)
		}
	}
}
