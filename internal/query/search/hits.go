package search

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

const (
	// passageBytes is about what a hit's passage takes.
	passageBytes = 640
	// mostPassagesEach is the top up to which several queries get passages unasked. Longer lists are for measuring, not for reading.
	mostPassagesEach = 100
)

// wantsPassages reports whether a request's hits get passages.
func wantsPassages(q schema.SearchQuery) bool {
	if q.Passages != nil {
		return *q.Passages
	}
	top, _ := query.Top(q.List)
	return q.Queries == nil || 0 < top && top <= mostPassagesEach
}

// markers keep their stems and buffers from one search to the next.
type markers struct{ sync.Pool }

// describer makes the hits of one answer.
type describer struct {
	view     *topics.View
	corpus   filter.Corpus
	markers  *markers
	passages bool
	// passagesBytes is about the size of the passages so far.
	passagesBytes int
}

// hits describes documents that were found, with the patterns marked in their passages.
func (d *describer) hits(ctx context.Context, found []retrieval.Hit, patterns []filter.Pattern) ([]schema.Hit, error) {
	if d.passagesBytes += len(found) * passageBytes; d.passages && d.passagesBytes > query.MostBytes {
		return nil, query.TooLarge("ask for fewer hits or for no passages, or use `fqstream export documents`")
	}
	hits, err := d.view.Hits(found)
	if err != nil || !d.passages || len(hits) == 0 {
		return hits, err
	}
	// In the order of the stored texts, each block of them is unpacked once.
	order := make([]int, len(found))
	for i := range order {
		order[i] = i
	}
	refAt := func(i int) counts.Ref { return d.view.Document(found[i].Ref) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(refAt(a).Written(), refAt(b).Written()) })
	group, ctx := errgroup.WithContext(ctx)
	for some := range slices.Chunk(order, 1+(len(order)-1)/cores.Count()) {
		group.Go(guard.Func(func() (err error) {
			m, pooled := d.markers.Get().(*marker)
			if !pooled {
				m = new(marker)
				if m.words, err = filter.EveryWord(d.corpus.Settings); err != nil {
					return err
				}
			}
			m.seek(patterns)
			findText := d.corpus.Texts(&m.block)
			for _, i := range some {
				text, kept, err := findText(ctx, refAt(i))
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				if text.Title, text.Body = m.words.Visible(text.Title), m.words.Visible(text.Body); !kept {
					text.Body = []byte(hits[i].Preview)
				}
				m.mark(&hits[i], text)
			}
			d.markers.Put(m) // Not deferred: a panic may have left it broken.
			return nil
		}))
	}
	return hits, group.Wait()
}
