//go:build slow

package trends_test

import (
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

type story struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	Time  string `json:"time"`
}

func alertsOf(t *testing.T, stories []story) []schema.Alert {
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	var lines strings.Builder
	for _, s := range stories {
		testbed.Must(t, json.NewEncoder(&lines).Encode(s))
	}
	return history(testbed.Counts(t, store.DefaultSettings("reuters", analyzer), []byte(lines.String())), trends.Scope{})
}

func TestSlowTheCrashAlertsAndChanceDoesNot(t *testing.T) {
	file, err := os.Open(filepath.Join(os.Getenv("FQTEST_CORPORA"), "reuters/all.jsonl.gz"))
	testbed.Must(t, err)
	defer func() { testbed.Must(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	testbed.Must(t, err)
	var stories []story
	for lines := json.NewDecoder(unzipped); lines.More(); {
		stories = append(stories, story{})
		testbed.Must(t, lines.Decode(&stories[len(stories)-1]))
	}

	alerts := alertsOf(t, stories)
	for _, term := range []string{"crash", "panic", "dow"} {
		if !slices.ContainsFunc(alerts, func(a schema.Alert) bool {
			return a.Term == term && a.Time.After(time.Date(1987, time.October, 19, 0, 0, 0, 0, time.UTC))
		}) {
			t.Errorf("none of %d alerts is for %q in October 1987", len(alerts), term)
		}
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(stories), func(i, j int) { stories[i].Time, stories[j].Time = stories[j].Time, stories[i].Time })
	if byChance := alertsOf(t, stories); len(byChance) > 2 {
		t.Errorf("shuffled times give %d alerts, and real ones %d", len(byChance), len(alerts))
	}
}
