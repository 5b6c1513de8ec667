package monitors

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// lenient reads any meta that a document may have.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// message returns the webhook-id and the body of an event's post. ours is false for what others have published on its subject.
func message(corpus string, m *store.Monitor, event []byte) (id string, body []byte, ours bool) {
	var write func(*render.Page)
	// An event that is written again after a crash may differ in its details, so its id comes from what it is about.
	idOf := func(about ...any) string {
		return fmt.Sprintf("%s-%x", m.ID, xxhash.Sum64String(fmt.Sprintln(about...)))
	}
	switch m.On {
	case schema.OnAlerts:
		var alert schema.Alert
		ours = json.Unmarshal(event, &alert, lenient) == nil && alert.Term != ""
		id, write = idOf(alert.Term, alert.Time.UnixMicro()), func(page *render.Page) { page.Alert(alert) }
	case schema.OnStories:
		var story schema.StoryEvent
		ours = json.Unmarshal(event, &story, lenient) == nil && story.ID != 0
		id, write = idOf(story.Event, story.ID), func(page *render.Page) { page.StoryEvent(&story) }
	default:
		var notice schema.Notice
		ours = json.Unmarshal(event, &notice, lenient) == nil && eventLog.Ours(&notice)
		id, notice.Monitor, write = notice.EventID, "", func(page *render.Page) { page.Notice(notice) }
	}
	switch {
	case !ours:
		return "", nil, false
	case m.Format == schema.WebhookSlack:
		return id, chatMessage(corpus, m.Name, write), true
	case isRelay(m.On): // Names, kinds and ids have nothing to escape.
		return id, fmt.Appendf(nil, `{"monitor":"%s","event_id":"%s","on":"%s",%s`, m.Name, id, m.On, bytes.TrimSpace(event)[1:]), true
	}
	return id, event, true
}

// chatEscapes keeps text from being a link or a mention. Slack needs the first three. Other
// chat services take Slack's format and read a bare @channel, so a zero-width space follows each @.
var chatEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

// chatMessage returns what `watch` would show, for Slack's incoming webhooks.
func chatMessage(corpus, monitor string, write func(*render.Page)) []byte {
	var text strings.Builder
	page := render.NewPage(&text)
	page.Place = []string{"--corpus", corpus}
	write(page)
	_ = page.Flush() // A builder cannot fail, and nor can the encoding of a string.
	body, _ := query.Encode(struct {
		Text        string `json:"text"`
		Markdown    bool   `json:"mrkdwn"`
		UnfurlLinks bool   `json:"unfurl_links"`
		UnfurlMedia bool   `json:"unfurl_media"`
	}{Text: chatEscapes.Replace("[" + monitor + "] " + strings.TrimSpace(text.String()))})
	return body
}
