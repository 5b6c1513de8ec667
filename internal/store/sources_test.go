package store

import (
	"testing"
	"time"
)

func TestABookmarkOfVersion1StaysReadable(t *testing.T) {
	got := decodeBookmark([]byte(`{"version":1,"status":{"url":"https://a.test/rss","last_success":"2025-03-14T21:30:00Z",` +
		`"next_poll":"2025-03-14T21:35:00Z"},"etag":"\"7\"","last_modified":"then","seen":"aWQtLS0tLS1jb250ZW50LQ=="}`))
	if got.ETag != `"7"` || got.LastModified != "then" || string(got.Seen) != "id------content-" || got.Status.NextPoll.Sub(got.Status.LastSuccess) != 5*time.Minute {
		t.Errorf("got %+v", got)
	}
	if later := decodeBookmark([]byte(`{"version":2,"etag":"7"}`)); later.ETag != "" {
		t.Errorf("a later version was read as %+v", later)
	}
}
