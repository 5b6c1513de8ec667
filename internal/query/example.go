package query

import (
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/schema"
)

// ExampleMetaBytes keeps a list with examples within a message, whatever the documents carry.
const ExampleMetaBytes = 1 << 10

// ExampleOf returns a document as an example of a trend, a theme or a story.
func ExampleOf(ref counts.Ref) schema.TrendExample {
	document := ref.Document()
	example := schema.TrendExample{ID: document.ID, Time: time.UnixMicro(document.Time).UTC(), Preview: document.Preview}
	if document.Meta != "" && len(document.Meta) <= ExampleMetaBytes {
		example.Meta = []byte(document.Meta)
	}
	return example
}
