package score

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// cursorLife is how long a list is kept after its last page was asked for.
	cursorLife = time.Minute
	// heldItems bounds the items of all kept lists; the oldest go first, but never the only one.
	heldItems    = 2_000_000
	forwardLimit = 10 * time.Second
)

var errCursorExpired = schema.Errorf(schema.CodeCursorExpired, "the cursor has expired: ask again without it")

// A cursor is the scorer, the list, and the place in it.
var cursorForm = regexp.MustCompile(`^([a-z0-9]{1,32})-([a-z0-9]{1,32})-([0-9]{1,9})$`)

func cursorHolder(cursor string) (string, bool) {
	parts := cursorForm.FindStringSubmatch(cursor)
	if parts == nil {
		return "", false
	}
	return parts[1], true
}

func pageSubject(scorer string) string { return "fq._pages." + scorer }

// cursors keeps the answers that did not fit one reply, so that every page has the same as_of.
type cursors struct {
	scorer string

	mu   sync.Mutex
	held []*heldList
}

type heldList struct {
	id     string
	pages  query.Pages
	items  int
	expiry *time.Timer
}

func newCursors(scorer string) *cursors { return &cursors{scorer: scorer} }

// begin returns the first page of an answer, and keeps the answer if there are more.
func (c *cursors) begin(pages query.Pages, limit int) ([]byte, error) {
	list := &heldList{id: store.NewID(), pages: pages, items: pages.Len()}
	data, end, err := c.page(list, 0, limit)
	if err != nil || end == list.items {
		return data, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	items := list.items
	for _, other := range c.held {
		items += other.items
	}
	for items > heldItems && len(c.held) > 0 {
		items -= c.held[0].items
		c.held[0].expiry.Stop()
		c.held = slices.Delete(c.held, 0, 1)
	}
	list.expiry = time.AfterFunc(cursorLife, func() { c.forget(list) })
	c.held = append(c.held, list)
	return data, nil
}

// follow returns the page that a cursor points to.
func (c *cursors) follow(cursor string, limit int) ([]byte, error) {
	parts := cursorForm.FindStringSubmatch(cursor)
	if parts == nil {
		return nil, errCursorExpired
	}
	list := c.use(parts[2])
	from, _ := strconv.Atoi(parts[3]) // The pattern has checked it.
	if list == nil || from >= list.items {
		return nil, errCursorExpired
	}
	data, end, err := c.page(list, from, limit)
	if end == list.items {
		c.forget(list)
	}
	return data, err
}

func (c *cursors) page(list *heldList, from, limit int) (data []byte, end int, err error) {
	return list.pages.Page(from, limit, func(header *schema.Header, end int) {
		header.Cursor = fmt.Sprintf("%s-%s-%d", c.scorer, list.id, end)
	})
}

func (c *cursors) use(id string) *heldList {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, list := range c.held {
		if list.id == id {
			list.expiry.Reset(cursorLife)
			return list
		}
	}
	return nil
}

func (c *cursors) forget(list *heldList) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list.expiry.Stop()
	c.held = slices.DeleteFunc(c.held, func(other *heldList) bool { return other == list })
}
