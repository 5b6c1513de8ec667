package documents

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestALongDocumentComesBackWholeInSmallPages(t *testing.T) {
	const limit = 4 << 10
	title, text := strings.Repeat("猫é", 3000), strings.Repeat("a\x00😀\"", 20_000)
	pages := Get.Pages(&schema.StoredDocument{Title: new(title), Text: new(text), Tags: []string{"x"}})
	var joined *schema.StoredDocument
	for from := 0; from < pages.Len(); {
		data, end, err := pages.Page(from, limit, func(header *schema.Header, _ int) { header.Cursor = "more" })
		testbed.Must(t, err)
		page := new(schema.StoredDocument)
		testbed.Must(t, json.Unmarshal(data, page))
		if from = end; joined == nil {
			joined = page
		} else {
			Get.List.Join(joined, page)
		}
	}
	if *joined.Title != title || *joined.Text != text || len(joined.Tags) != 1 {
		t.Errorf("got a title of %d bytes, a text of %d and the tags %q", len(*joined.Title), len(*joined.Text), joined.Tags)
	}
}
