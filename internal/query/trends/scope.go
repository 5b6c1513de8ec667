package trends

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/schema"
)

// beginning is before every document, with room to subtract a period from it.
const beginning = math.MinInt64 / 2

// Scope chooses documents, and hides terms. The zero value is the whole corpus.
type Scope struct {
	Category *string
	Tag      string
	// Hidden terms are left out of lists, and change no count.
	Hidden map[uint32]bool
}

func (s Scope) whole() bool { return s.Category == nil && s.Tag == "" }

// since yields the scope's documents whose time is at least start.
func (s Scope) since(snapshot *counts.Snapshot, start int64) iter.Seq[counts.Ref] {
	return func(yield func(counts.Ref) bool) {
		var labels []string
		for ref := range snapshot.Documents.Since(start) {
			if s.Category != nil {
				if labels = ref.Labels(labels[:0]); !slices.Contains(labels, *s.Category) {
					continue
				}
			}
			if (s.Tag == "" || ref.HasTag(s.Tag)) && !yield(ref) {
				return
			}
		}
	}
}

// Empty reports whether no document is in the scope.
func (s Scope) Empty(snapshot *counts.Snapshot) bool {
	for range s.since(snapshot, beginning) {
		return false
	}
	return true
}

// watermark returns the corpus's, or under a tag what it would be if only that tag's documents existed.
func (s Scope) watermark(snapshot *counts.Snapshot) int64 {
	if s.Tag == "" {
		return snapshot.Tally.Watermark
	}
	newest := int64(beginning)
	for ref := range (Scope{Tag: s.Tag}).since(snapshot, beginning) {
		newest = max(newest, ref.Time())
	}
	return min(newest, snapshot.Tally.Watermark)
}

// byAge orders documents from the oldest to the newest.
func byAge(a, b counts.Ref) int {
	if a.Time() != b.Time() {
		return cmp.Compare(a.Time(), b.Time())
	}
	return cmp.Compare(a.Written(), b.Written())
}

func timeOf(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

// exampleMetaBytes keeps a list of trends within a message, whatever the documents carry.
const exampleMetaBytes = 1 << 10

func exampleOf(ref counts.Ref) schema.TrendExample {
	document := ref.Document()
	example := schema.TrendExample{ID: document.ID, Time: timeOf(document.Time), Preview: document.Preview}
	if document.Meta != "" && len(document.Meta) <= exampleMetaBytes {
		example.Meta = []byte(document.Meta)
	}
	return example
}
