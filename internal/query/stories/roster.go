package stories

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// roster follows the stories of a whole corpus from commit to commit, so that ranking them costs what has changed.
type roster struct {
	mu        sync.Mutex
	ledger    *Ledger // nil until the first ranking
	documents *counts.Documents
	tally     counts.Tally
	// rows holds each story's documents. To save memory it leaves out the stories that are only their founder,
	// the document whose row is the story's id less 1.
	rows map[uint64][]uint64
	// assigned counts the documents that have a story.
	assigned int
	idle     *time.Timer
}

// rank is [rank] for all the documents of a snapshot.
func (r *roster) rank(ledger *Ledger, s *counts.Snapshot, top int) ranking {
	if ranked, known := r.rankShared(ledger, s, top); known {
		return ranked
	}
	return rank(ledger, s.Documents, top)
}

// rankShared fails for a query that another has overtaken, and for a list that reaches the stories of one document.
func (r *roster) rankShared(ledger *Ledger, s *counts.Snapshot, top int) (ranked ranking, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if top == 0 || r.ledger != nil && (s.Tally.AsOf < r.tally.AsOf || ledger.fates == r.ledger.fates && ledger.journal.Rows < r.ledger.journal.Rows) {
		return ranking{}, false
	}
	r.follow(ledger, s)
	r.forgetWhenIdle()
	ranked = ranking{members: map[uint64][]counts.Ref{}, total: r.assigned}
	best := topk.New(top, func(a, b int) int { return cmp.Compare(b, a) })
	for id, rows := range r.rows {
		if ranked.total -= len(rows) - 1; len(rows) > 1 {
			best.Add(int(id), float64(len(rows)))
		}
	}
	for _, entry := range best.Best() {
		id := uint64(entry.Item)
		ranked.ids = append(ranked.ids, id)
		slices.Sort(r.rows[id])
		for _, row := range r.rows[id] {
			ref, _ := s.Documents.AtRow(row)
			ranked.members[id] = append(ranked.members[id], ref)
		}
	}
	return ranked, len(ranked.ids) == top
}

// forgetWhenIdle keeps a roster that nobody asks from holding segments that the corpus has replaced.
func (r *roster) forgetWhenIdle() {
	const idleLife = 5 * time.Minute
	if r.idle != nil {
		r.idle.Stop()
	}
	r.idle = time.AfterFunc(idleLife, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ledger, r.documents, r.rows = nil, nil, nil
	})
}

func (r *roster) follow(ledger *Ledger, s *counts.Snapshot) {
	was, documents := r.ledger, r.documents
	if was == nil || was.fates != ledger.fates { // The journal has been rewritten.
		was, documents, r.rows, r.assigned = newLedger(), new(counts.Documents), map[uint64][]uint64{}, 0
	}
	r.ledger = nil // So that a panic leaves nothing half changed.

	// Documents from this row on may have got their story since, so they leave and come again.
	unsettled, stale := min(was.journal.Rows, r.tally.NextRow), map[uint64]bool{}
	leave := func(ref counts.Ref) {
		if id := was.Of(ref); id != 0 {
			stale[id], r.assigned = true, r.assigned-1
		}
	}
	for ref := range documents.From(unsettled) {
		leave(ref)
	}
	for ref := range s.Documents.RemovedSince(documents) {
		if ref.Row() < unsettled {
			leave(ref)
		}
	}
	for _, id := range ledger.mergedAway[len(was.mergedAway):] {
		stale[id] = true
	}
	var again []counts.Ref
	for id := range stale {
		rows := r.rows[id]
		if delete(r.rows, id); rows == nil {
			rows = []uint64{id - 1}
		}
		for _, row := range rows {
			if ref, live := s.Documents.AtRow(row); live && row < unsettled && was.Of(ref) == id {
				again = append(again, ref)
			}
		}
	}
	for _, ref := range again {
		r.enrol(ref, ledger.Of(ref), ledger, s.Documents)
	}
	for ref := range s.Documents.From(unsettled) {
		if id := ledger.Of(ref); id != 0 {
			r.assigned++
			r.enrol(ref, id, ledger, s.Documents)
		}
	}
	r.ledger, r.documents, r.tally = ledger, s.Documents, s.Tally
}

// enrol lists a document under its story. A founder is listed only along with the first of the others.
func (r *roster) enrol(ref counts.Ref, id uint64, ledger *Ledger, documents *counts.Documents) {
	if ref.Row() == id-1 {
		return
	}
	if r.rows[id] == nil {
		if founder, live := documents.AtRow(id - 1); live && ledger.Of(founder) == id {
			r.rows[id] = []uint64{id - 1}
		}
	}
	r.rows[id] = append(r.rows[id], ref.Row())
}
