package trends

import (
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
)

// Follower finds rising terms. It keeps the recent period's counts from one snapshot to the next, and reads only
// the documents that have entered or left that period. The zero value is ready for concurrent use.
type Follower struct {
	mu   sync.Mutex
	last *followed
}

// followed is the recent period of one snapshot.
type followed struct {
	// table's past has the holders of the candidates alone.
	table
	asOf      uint64
	start     int64
	documents *counts.Documents
	// candidates lists the terms that enough recent documents hold to rise, in no order.
	candidates  []uint32
	isCandidate []bool
}

// divided calls use with the period that begins at start. It is valid only during that call.
func (f *Follower) divided(s *counts.Snapshot, start int64, use func(*followed)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	period := f.last
	f.last = nil // So that a panic leaves nothing half changed.
	// Only a step forward can be followed, since documents that have left the period are not looked for again.
	if period == nil || s.Tally.AsOf < period.asOf || start < period.start {
		period = &followed{documents: new(counts.Documents)}
	}
	period.advance(s, start)
	use(period)
	f.last = period
}

// forget lets go of the last snapshot's documents.
func (f *Follower) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = nil
}

func (p *followed) advance(s *counts.Snapshot, start int64) {
	added := max(s.Terms.Slots()-len(p.isCandidate), 0)
	p.recent.holders, p.past.holders = append(p.recent.holders, make([]uint32, added)...), append(p.past.holders, make([]uint32, added)...)
	p.isCandidate = append(p.isCandidate, make([]bool, added)...)

	now := s.Documents.Since(start)
	for ref := range now.RemovedSince(p.documents) {
		p.recent.remove(p.read(ref))
	}
	for ref := range now.AddedSince(p.documents) {
		postings := p.read(ref)
		p.recent.add(postings)
		for _, posting := range postings {
			if id := posting.Term; p.recent.holders[id] >= leastToRise && !p.isCandidate[id] {
				p.candidates, p.isCandidate[id] = append(p.candidates, id), true
			}
		}
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(id uint32) bool {
		p.isCandidate[id] = p.recent.holders[id] >= leastToRise
		return !p.isCandidate[id]
	})
	for _, id := range p.candidates {
		p.past.holders[id] = s.Terms.Sums(id).Documents - p.recent.holders[id]
	}
	p.past.documents, p.past.cells = int(s.Tally.Documents)-p.recent.documents, s.Terms.Cells()-p.recent.cells
	p.terms, p.asOf, p.start, p.documents = s.Terms, s.Tally.AsOf, start, now
}
