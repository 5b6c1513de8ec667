package batch

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// variety counts the different terms of one message, whatever else is in its batch.
// A message is counted whole, so it must not do with many documents what one may not.
type variety struct {
	limit int
	// watched is false for a message too short to pass the limit, as all are in which `feed` sends several lines.
	watched bool
	seen    []bool // by the term's index in the batch
	terms   int
}

func newVariety(messageBytes, limit int) variety {
	const bytesPerTerm = 3 // Pairs of Han characters are the densest supply of new terms.
	return variety{limit: limit, watched: messageBytes/bytesPerTerm > limit}
}

func (v *variety) add(postings []bag.Posting) {
	if !v.watched {
		return
	}
	for _, p := range postings {
		v.seen = append(v.seen, make([]bool, max(0, int(p.Term)+1-len(v.seen)))...)
		if !v.seen[p.Term] {
			v.seen[p.Term] = true
			v.terms++
		}
	}
}

// check returns the reason for refusing the message's next document, if there is one.
func (v *variety) check() error {
	if v.terms <= v.limit {
		return nil
	}
	return fmt.Errorf("the message's earlier lines have more than the limit of %s different words (terms): send this one again in a smaller message",
		humanize.Comma(int64(v.limit)))
}
