package monitors

import (
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

func TestAChatMessageNamesItsCorpusInACommand(t *testing.T) {
	var m store.Monitor
	m.On, m.Format = schema.OnStories, schema.WebhookSlack
	if _, body, _ := message("news", &m, []byte(`{"event":"broke","id":7}`)); !strings.Contains(string(body), "search --corpus news --where story:7") {
		t.Errorf("got %s", body)
	}
}
