package query

import (
	"bytes"
	"errors"
	"math"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

// List cuts and joins the long list of a reply.
type List[R any] interface {
	// Len returns the number of places at which the list can be cut, counting its end.
	Len(reply *R) int
	// Slice returns a copy of the reply that has only that part of the list.
	Slice(reply *R, from, to int) *R
	// Join appends the next page's list to the reply's.
	Join(reply, next *R)
}

type flatList[R, T any] func(*R) *[]T

// Flat is a reply's one list.
func Flat[R, T any](items func(*R) *[]T) List[R] { return flatList[R, T](items) }

func (items flatList[R, T]) Len(reply *R) int { return len(*items(reply)) }

func (items flatList[R, T]) Slice(reply *R, from, to int) *R {
	page := *reply
	*items(&page) = (*items(reply))[from:to]
	return &page
}

func (items flatList[R, T]) Join(reply, next *R) {
	*items(reply) = append(*items(reply), *items(next)...)
}

// nestedList is a list of groups, any one of which may be too long for a page.
// A group that is cut appears on both pages, under the same key.
type nestedList[R, G, T any] struct {
	groups func(*R) *[]G
	items  func(*G) *[]T
	key    func(*G) string
}

// Nested is a reply's list of groups, each with a key and a list of its own.
func Nested[R, G, T any](groups func(*R) *[]G, items func(*G) *[]T, key func(*G) string) List[R] {
	return nestedList[R, G, T]{groups, items, key}
}

// size gives an empty group a place of its own.
func (l nestedList[R, G, T]) size(group *G) int { return max(1, len(*l.items(group))) }

func (l nestedList[R, G, T]) Len(reply *R) (places int) {
	for i := range *l.groups(reply) {
		places += l.size(&(*l.groups(reply))[i])
	}
	return places
}

func (l nestedList[R, G, T]) Slice(reply *R, from, to int) *R {
	page := *reply
	*l.groups(&page) = nil
	for _, group := range *l.groups(reply) {
		items, size := *l.items(&group), l.size(&group)
		if from < size && to > 0 {
			*l.items(&group) = items[max(from, 0):min(to, len(items))]
			*l.groups(&page) = append(*l.groups(&page), group)
		}
		from, to = from-size, to-size
	}
	return &page
}

func (l nestedList[R, G, T]) Join(reply, next *R) {
	have, more := l.groups(reply), *l.groups(next)
	if len(*have) > 0 && len(more) > 0 {
		if last := &(*have)[len(*have)-1]; l.key(last) == l.key(&more[0]) {
			*l.items(last), more = append(*l.items(last), *l.items(&more[0])...), more[1:]
		}
	}
	*have = append(*have, more...)
}

// Chosen is the list of a reply that has one of several: the function says which.
type Chosen[R any] func(*R) List[R]

func (of Chosen[R]) Len(reply *R) int                { return of(reply).Len(reply) }
func (of Chosen[R]) Slice(reply *R, from, to int) *R { return of(reply).Slice(reply, from, to) }
func (of Chosen[R]) Join(reply, next *R)             { of(reply).Join(reply, next) }

// PageBytes keeps a page from holding up the other messages on its connection.
const PageBytes = 1 << 20

// Pages is a reply that can be sent in parts.
type Pages interface {
	// Len returns the length of the reply's list.
	Len() int
	// Page encodes as much of the list from this place as fits in limit bytes, and
	// returns where it ended. If that is early, unfinished first marks the header.
	Page(from, limit int, unfinished func(header *schema.Header, end int)) (data []byte, end int, err error)
}

type pages[R any] struct {
	reply *R
	list  List[R]
	// itemBytes is the mean size of the last page's items, from which the next page's length is guessed.
	itemBytes *atomic.Int64
}

// Pages returns a reply in the form that is sent.
func (q Question[Q, R]) Pages(reply *R) Pages { return pages[R]{reply, q.List, new(atomic.Int64)} }

func (p pages[R]) Len() int {
	if p.list == nil {
		return 0
	}
	return p.list.Len(p.reply)
}

func (p pages[R]) Page(from, limit int, unfinished func(*schema.Header, int)) ([]byte, int, error) {
	length, itemBytes := p.Len(), max(64, int(p.itemBytes.Load())*21/20) // The loop corrects a guess that is too small.
	for count := min(length-from, max(1, limit/itemBytes)); ; {
		page := p.reply
		if count < length {
			page = p.list.Slice(p.reply, from, from+count)
		}
		if from+count < length {
			unfinished(Header(page), from+count)
		}
		encoded := cappedBuffer{most: 2 * limit}
		if count <= 1 {
			encoded.most = math.MaxInt // The failure tells the item's size.
		}
		err := json.MarshalWrite(&encoded, page, encoding)
		if errors.Is(err, errCapped) {
			count = max(1, count/4)
			continue
		}
		data := encoded.data.Bytes()
		if err != nil {
			return nil, 0, schema.Errorf(schema.CodeInternal, "the answer cannot be written as JSON, which is a fault in fqstream: %v", err)
		}
		if len(data) <= limit {
			p.itemBytes.Store(int64(len(data) / max(count, 1)))
			return data, from + count, nil
		}
		if count <= 1 {
			return nil, 0, schema.Errorf(schema.CodeTooLarge,
				"a part of the answer takes %d bytes, and a reply holds %d: ask for less, or raise the broker's max_payload", len(data), limit)
		}
		count = max(1, int(0.95*float64(count)*float64(limit)/float64(len(data))))
	}
}

// cappedBuffer stops an encoding that is far too long for a page before it has taken much memory.
type cappedBuffer struct {
	data bytes.Buffer
	most int
}

var errCapped = errors.New("the page is too long")

func (b *cappedBuffer) Write(more []byte) (int, error) {
	if len(more) > b.most-b.data.Len() {
		return 0, errCapped
	}
	return b.data.Write(more)
}
