package stories

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/cluster"
)

// memoryRows is how many of the latest documents an arrival is compared with. It bounds the cost of an arrival.
const memoryRows = 50_000

// follower assigns arrivals to stories. All that it holds can be made again from a ledger and a snapshot.
type follower struct {
	tracker *cluster.Tracker
	// next is the first written row that it has not seen.
	next uint64
	// held counts the documents in the tracker, and weighedAmong those that the corpus had when it was made.
	held, weighedAmong uint64
	// broken holds the stories that have broken, and reports the rows that may yet make each of the others break.
	broken  map[uint64]bool
	reports map[uint64][]uint64

	postings []bag.Posting
	weights  []cluster.Weight
}

// stale reports whether the follower holds too many documents, or weighed them in a much smaller corpus.
func (f *follower) stale(documents uint64) bool {
	const slack = 8
	return f.held > min(documents, memoryRows)*3/2+slack || documents > f.weighedAmong*3/2+slack
}

// newFollower returns a follower that is where a ledger ends.
func newFollower(ledger *Ledger, s *counts.Snapshot) *follower {
	end := ledger.journal.Rows
	f := &follower{next: end, weighedAmong: s.Tally.Documents, broken: map[uint64]bool{}, reports: map[uint64][]uint64{}}
	f.tracker = cluster.NewTracker(func(id uint64) bool { return f.broken[id] })
	for ref := range s.Documents.From(end - min(end, memoryRows)) {
		if ref.Row() >= end+memoryRows { // From here on, only a relabel could be of an earlier document.
			break
		}
		if id := ledger.Of(ref); id != 0 && ref.Written()+memoryRows >= end {
			if ledger.hasBroken(id) {
				f.broken[id] = true
			}
			f.tracker.Put(f.report(ref, s), id)
			f.note(id, ref)
		}
	}
	return f
}

// noteRelabels finds the rows to which relabels have moved reports that were seen before.
func (f *follower) noteRelabels(ledger *Ledger, documents *counts.Documents) {
	for ref := range documents.From(f.next) {
		if id := ledger.Of(ref); len(f.reports[id]) > 0 {
			f.note(id, ref)
		}
	}
}

func (f *follower) report(ref counts.Ref, s *counts.Snapshot) cluster.Report {
	f.postings = ref.Postings(f.postings[:0])
	f.weights = profile(f.weights, f.postings, s)
	for i, w := range f.weights { // A term's id may pass to another term while the tracker lives.
		f.weights[i].Term = xxhash.Sum64String(s.Terms.Name(uint32(w.Term)).Term)
	}
	return cluster.Report{ID: ref.Written() + 1, Day: float64(ref.Time()) / float64((24 * time.Hour).Microseconds()), Terms: f.weights}
}

func profile(dst []cluster.Weight, postings []bag.Posting, s *counts.Snapshot) []cluster.Weight {
	return cluster.Profile(dst, postings, func(term uint32) uint32 { return s.Terms.Sums(term).Documents }, s.Tally.Documents)
}

func (f *follower) note(id uint64, ref counts.Ref) {
	if f.held++; !f.broken[id] {
		f.reports[id] = append(f.reports[id], ref.Row())
	}
}

// arrivals returns the documents with terms that were written from a row on, in that order.
func arrivals(documents *counts.Documents, first uint64) (refs []counts.Ref) {
	for ref := range documents.From(first) {
		if ref.Written() >= first && ref.Tokens() > 0 {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b counts.Ref) int { return cmp.Compare(a.Written(), b.Written()) })
	return refs
}

// assign returns the records of some arrivals, which are all that there are before the written row end.
// Stories break only after the last, so that those which merge on the way are announced as one.
func (f *follower) assign(refs []counts.Ref, end uint64, s *counts.Snapshot, rule breaking, pause func(done int)) (data []byte) {
	grown := map[uint64]bool{}
	for done, ref := range refs {
		pause(done)
		report := f.report(ref, s)
		id, merges := f.tracker.Add(report)
		if f.note(id, ref); id != report.ID {
			data, grown[id] = record{kind: joined, at: ref.Written(), story: id}.appendTo(data), true
		}
		for _, m := range merges {
			data, grown[m.Into] = record{merged, ref.Written(), m.From, m.Into}.appendTo(data), true
			if !f.broken[m.Into] {
				f.reports[m.Into] = append(f.reports[m.Into], f.reports[m.From]...)
			}
			delete(f.reports, m.From)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(grown)) {
		if len(f.reports[id]) < rule.reports {
			continue
		}
		rows, breaks := rule.judge(f.reports[id], s.Documents)
		if f.reports[id] = rows; breaks {
			last, _ := s.Documents.AtRow(rows[len(rows)-1])
			data, f.broken[id] = record{kind: broke, at: max(last.Written(), f.next), story: id}.appendTo(data), true
			delete(f.reports, id)
		}
	}
	f.next = end
	return data
}
