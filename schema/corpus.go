package schema

import (
	"fmt"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Corpus is the stored description of a corpus.
type Corpus struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Incarnation tells this corpus from an earlier one of the same name.
	Incarnation string   `json:"incarnation"`
	Analyzer    Analyzer `json:"analyzer"`
	// ReindexedAt is the as_of from which the counts are by this analyzer, or 0 if they always were.
	ReindexedAt uint64        `json:"reindexed_at,omitzero"`
	Limits      Limits        `json:"limits"`
	Counting    Counting      `json:"counting"`
	Storage     Storage       `json:"storage"`
	Model       Model         `json:"model"`
	Trends      TrendSettings `json:"trends"`
	// Themes is the most themes that the corpus has, or 0 to let the documents decide.
	Themes int `json:"themes,omitzero"`
	// ExcludeTerms are words that no list of terms shows, and that give no alert. They change no count.
	ExcludeTerms []string `json:"exclude_terms,omitempty"`
	// Jobs holds the settings of the scorers' jobs, by name.
	Jobs map[string]Job `json:"jobs"`
}

// Limits bound what a corpus accepts. They are stored with it, so that every
// worker refuses the same lines.
type Limits struct {
	// DocumentBytes bounds one line of JSON.
	DocumentBytes int `json:"document_bytes"`
	// TermBytes bounds a term. A longer one is left out of its document, and counted.
	TermBytes int `json:"term_bytes"`
	// NameBytes bounds an id, a label and a tag.
	NameBytes int `json:"name_bytes"`
	// Labels bounds a document's labels, and also its tags.
	Labels    int `json:"labels"`
	MetaBytes int `json:"meta_bytes"`
	// Depth bounds the nesting of JSON objects and arrays.
	Depth int `json:"depth"`
	// NormalizedBytes bounds a document's title and text after Unicode normalization.
	NormalizedBytes int `json:"normalized_bytes,omitzero"`
	// Tokens bounds a document's words.
	Tokens int `json:"tokens,omitzero"`
	// Terms bounds the different words of a document, and of a message.
	Terms int `json:"terms,omitzero"`
	// Cells bounds a document's labels times its different words.
	Cells int `json:"cells,omitzero"`
}

// Counting says which documents a corpus counts, and what of them. Only Phrases can change, by a reindex.
type Counting struct {
	// Clock is [ClockDocument] or [ClockArrival], or empty to let the first document decide.
	Clock string `json:"clock"`
	// Dedupe drops a document whose term counts equal those of a live one. With KeepText its stop words must be the same too.
	Dedupe bool `json:"dedupe"`
	// Phrases keeps which terms stand side by side.
	Phrases bool `json:"phrases"`
	// KeepText stores each document's title and text. Otherwise only a preview remains.
	KeepText bool `json:"keep_text"`
	// FirstWindow holds until a control record in the stream changes it.
	FirstWindow Window `json:"first_window"`
}

// The clocks that give a document its time.
const (
	ClockDocument = "document"
	ClockArrival  = "arrival"
)

// Window bounds the documents that a corpus keeps. Zero means no bound.
type Window struct {
	// Span keeps the documents newer than the watermark less this.
	Span Duration `json:"span"`
	// Documents keeps this many of the most recently written.
	Documents uint64 `json:"documents"`
}

// Storage says how the broker keeps a corpus.
type Storage struct {
	Replicas int `json:"replicas"`
	// MaxBytes bounds the documents that are confirmed but not yet committed.
	MaxBytes int64 `json:"max_bytes"`
}

// The names of the scorers' jobs. Each publishes on the subject scores.<name>,
// except the last four, which publish on predictions, alerts, stories and monitors.
const (
	JobTerms       = "terms"
	JobCategories  = "categories"
	JobDimensions  = "dimensions"
	JobTopics      = "topics"
	JobTrends      = "trends"
	JobPhrases     = "phrases"
	JobThemes      = "themes"
	JobStories     = "stories"
	JobPredictions = "predictions"
	JobAlerts      = "alerts"
	JobBreaking    = "breaking"
	JobMonitors    = "monitors"
)

// Job says how often a job runs and how much it publishes.
type Job struct {
	// Period is the least time between two runs. Zero means after every commit.
	Period Duration `json:"period"`
	// Size is the length of the published list.
	Size int  `json:"size"`
	Off  bool `json:"off"`
}

// Duration is a span of time, written in JSON as a string such as "1m30s". "7d" is read too.
type Duration time.Duration

func (d Duration) String() string { return str2duration.String(time.Duration(d)) }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(strings.ToLower(string(text)))
	if err != nil {
		return fmt.Errorf("%.40q is not a span of time: write it as 30s, 90m, 24h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}
