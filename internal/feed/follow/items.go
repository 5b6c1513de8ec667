package follow

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// maxItems bounds a feed, and the items that are remembered, so that a bookmark fits in a message of 1 MiB.
const maxItems = 20_000

type digest [8]byte

const seenBytes = 2 * len(digest{})

func digestOf(data []byte) digest {
	hash := xxhash.New()
	_, _ = hash.Write(data) // It cannot fail.
	return digest(hash.Sum(nil))
}

type item struct {
	record      source.Record
	id, content digest
	// time is in microseconds, or document.NoTime.
	time int64
}

// readItems returns the newest version of each item. They come oldest first, so that none is late,
// and the undated ones last, so that they do not choose the corpus's clock.
func readItems(input *source.Source, limits schema.Limits) ([]item, *feed.Doubts, error) {
	var items []item
	parser, doubts := document.NewChecker(limits), feed.NewDoubts()
	err := input.Each(limits, func(record source.Record) error {
		if len(items) == maxItems {
			return fmt.Errorf("the feed passes the limit of %d items: download it, and feed the file", maxItems)
		}
		record.Data = slices.Clone(record.Data)
		read := item{record: record, id: digestOf(record.Data), content: digestOf(record.Data), time: document.NoTime}
		if line, err := parser.Parse(record.Data, time.UnixMicro(math.MaxInt64/2)); err == nil && record.Err == nil {
			if read.time = line.Time; line.ID != "" {
				read.id = digestOf([]byte(line.ID))
			}
			doubts.See(&line)
		}
		items = append(items, read)
		return nil
	})
	order := func(i item) int64 {
		if i.time == document.NoTime {
			return math.MaxInt64
		}
		return i.time
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(order(b), order(a)) })
	seen := map[digest]bool{}
	items = slices.DeleteFunc(items, func(i item) bool {
		older := seen[i.id]
		seen[i.id] = true
		return older
	})
	slices.Reverse(items)
	return items, doubts, err
}

func contentsByID(seen []byte) map[digest]digest {
	contents := map[digest]digest{}
	for ; len(seen) >= seenBytes; seen = seen[seenBytes:] {
		contents[digest(seen)] = digest(seen[len(digest{}):])
	}
	return contents
}

// remember returns what has been seen, with the current items last. Those that have left the feed
// are kept while there is room, since a server's caches may disagree on what is in it.
func remember(seen []byte, current []item) []byte {
	var older, newest []byte
	for _, i := range current {
		newest = append(append(newest, i.id[:]...), i.content[:]...)
	}
	for replaced := contentsByID(newest); len(seen) >= seenBytes; seen = seen[seenBytes:] {
		if _, isCurrent := replaced[digest(seen)]; !isCurrent {
			older = append(older, seen[:seenBytes]...)
		}
	}
	all := slices.Concat(older, newest)
	return all[max(0, len(all)-maxItems*seenBytes):]
}
