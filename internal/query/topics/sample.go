package topics

import (
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// Bounds limit the matrix that is decomposed, and so the memory and time of a fit. The zero value sets none.
type Bounds struct{ Documents, Entries, Terms int }

// usualBounds let through a corpus of about 130,000 abstracts whole.
var usualBounds = Bounds{Documents: 150_000, Entries: 12_000_000, Terms: 100_000}

// matrixOf returns the documents to fit, and how many there were to choose from. It completes the options for them.
//
// Past the bounds, a document is chosen by a hash of its id. So the sample does not depend on the order
// of the feed, and a later one is mostly the same, which lets a refit start from the last.
func matrixOf(snapshot *counts.Snapshot, among *counts.Documents, bounds Bounds, o *lsi.Options) (chosen refs, population int) {
	var tokens, entries uint64
	for ref := range among.All() {
		population, tokens = population+1, tokens+ref.Tokens()
	}
	totals := make([]lsi.Totals, snapshot.Terms.Slots())
	for id, sums := range snapshot.Terms.All() {
		if totals[id] = (lsi.Totals{Documents: int(sums.Documents), Frequency: sums.Frequency}); totals[id].Documents >= o.MinDF {
			entries += uint64(sums.Documents)
		}
	}
	share := 1.0
	if bounds != (Bounds{}) && tokens > 0 {
		taggedEntries := float64(entries) * float64(tokens) / float64(snapshot.Tally.Tokens)
		share = min(1, float64(bounds.Documents)/float64(population), float64(bounds.Entries)/taggedEntries)
	}
	// The rest of a larger corpus needs memory too, so the bounds shrink as it grows, down to half.
	shrunk := max(share, 0.5)
	share, o.MaxTerms = share*shrunk, int(float64(bounds.Terms)*shrunk)
	if share == 1 && among == snapshot.Documents {
		o.Totals = totals
	}
	chosen = make(refs, 0, int(share*float64(population)))
	for ref := range among.All() {
		if share == 1 || float64(xxhash.Sum64String(ref.ID())) < share*math.MaxUint64 {
			chosen = append(chosen, ref)
		}
	}
	return chosen, population
}

// sampleOf returns the number of documents that were fitted, or 0 if that was all of them.
func sampleOf(documents int, part lsi.Part) int {
	if part.Population > documents {
		return documents
	}
	return 0
}

// boundsReason says how a matrix of this shape is less than its corpus, if it is.
func boundsReason(documents, terms int, part lsi.Part) string {
	number := func(n int) string { return humanize.Comma(int64(n)) }
	switch sampled, cut := part.Population > documents, part.Vocabulary > terms; {
	case sampled && cut:
		return fmt.Sprintf("fitted to a sample of %s of the %s documents, and to its %s commonest terms", number(documents), number(part.Population), number(terms))
	case sampled:
		return fmt.Sprintf("fitted to a sample of %s of the %s documents", number(documents), number(part.Population))
	case cut:
		return fmt.Sprintf("fitted to the %s commonest of %s terms", number(terms), number(part.Vocabulary))
	}
	return ""
}

type refs []counts.Ref

func (r refs) Len() int { return len(r) }

func (r refs) Postings(dst []bag.Posting, row int) []bag.Posting { return r[row].Postings(dst) }
