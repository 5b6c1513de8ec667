package query

import "github.com/fqstream/fqstream/schema"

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
}

// Pages returns a reply in the form that is sent.
func (q Question[Q, R]) Pages(reply *R) Pages { return pages[R]{reply, q.List} }

func (p pages[R]) Len() int {
	if p.list == nil {
		return 0
	}
	return p.list.Len(p.reply)
}

func (p pages[R]) Page(from, limit int, unfinished func(*schema.Header, int)) ([]byte, int, error) {
	length, itemBytes := p.Len(), 64 // A guess on the small side, which the loop corrects.
	if wide, ok := p.list.(interface{ ItemBytes(*R) int }); ok {
		itemBytes = wide.ItemBytes(p.reply)
	}
	for count := min(length-from, max(1, limit/itemBytes)); ; {
		page := p.reply
		if count < length {
			page = p.list.Slice(p.reply, from, from+count)
		}
		if from+count < length {
			unfinished(Header(page), from+count)
		}
		data, err := Encode(page)
		if err != nil {
			return nil, 0, schema.Errorf(schema.CodeInternal, "the answer cannot be written as JSON, which is a fault in fqstream: %v", err)
		}
		if len(data) <= limit {
			return data, from + count, nil
		}
		if count <= 1 {
			return nil, 0, schema.Errorf(schema.CodeTooLarge,
				"a part of the answer takes %d bytes, and a reply holds %d: ask for less, or raise the broker's max_payload", len(data), limit)
		}
		count = max(1, int(0.95*float64(count)*float64(limit)/float64(len(data))))
	}
}
