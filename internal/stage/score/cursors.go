package score

import (
	"context"
	"fmt"
	"regexp"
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
	// crowdedLife is how long it is kept while other queries wait for its memory.
	crowdedLife  = 2 * time.Second
	forwardLimit = 10 * time.Second
)

var errCursorExpired = schema.Errorf(schema.CodeCursorExpired, "the cursor has expired: ask again without it")

var scorerForm = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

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
	budget *query.Budget

	mu   sync.Mutex
	held map[string]*heldList // by id
}

type heldList struct {
	id    string
	pages query.Pages
	items int
	share *query.Share
	used  time.Time
	timer *time.Timer
}

func newCursors(scorer string, budget *query.Budget) *cursors {
	return &cursors{scorer: scorer, budget: budget, held: map[string]*heldList{}}
}

// begin returns the first page of an answer. If there are more it keeps the answer, and with it the share.
func (c *cursors) begin(ctx context.Context, pages query.Pages, share *query.Share, limit int) (data []byte, kept bool, err error) {
	list := &heldList{id: store.NewID(), pages: pages, items: pages.Len(), share: share}
	data, end, err := c.page(list, 0, limit)
	if err != nil || end == list.items {
		return data, false, err
	}
	if share.Empty() { // It was thought too small to wait for memory, but such answers add up when they are kept.
		if err := share.Grow(ctx, len(data)*list.items/end); err != nil {
			return nil, false, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	list.used, list.timer = time.Now(), time.AfterFunc(crowdedLife, func() { c.expire(list, time.Now()) })
	c.held[list.id] = list
	return data, true, nil
}

// expire forgets a list that has lain unread for too long, or looks again soon.
func (c *cursors) expire(list *heldList, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if idle := now.Sub(list.used); idle >= cursorLife || idle >= crowdedLife && c.budget.Crowded() {
		c.drop(list)
	} else if c.held[list.id] != nil {
		list.timer.Reset(crowdedLife / 8)
	}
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
	list := c.held[id]
	if list != nil {
		list.used = time.Now()
	}
	return list
}

func (c *cursors) forget(list *heldList) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(list)
}

// drop needs mu. Dropping a list twice does no harm.
func (c *cursors) drop(list *heldList) {
	list.timer.Stop()
	list.share.Release()
	delete(c.held, list.id)
}
