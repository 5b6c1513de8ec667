package stories

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
)

// format names the layout of the records. docs/formats.md describes it.
const format = "v1"

// The kinds of record.
const (
	joined = iota + 1
	merged
	broke
)

// record is an entry of the journal. A document that begins a story needs none: that story's id is its written row plus 1.
type record struct {
	kind byte
	// at is the written row of the document that joined the story, or that caused it to merge or break.
	at, story uint64
	// into is the successor of a story that merged.
	into uint64
}

func (r record) appendTo(data []byte) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(append(data, r.kind), r.at), r.story)
	if r.kind == merged {
		data = binary.AppendUvarint(data, r.into)
	}
	return data
}

var errBadRecord = errors.Join(store.ErrModelUnusable, errors.New("a record of the stories cannot be read"))

func decode(data []byte, visit func(record)) error {
	for len(data) > 0 {
		r := record{kind: data[0]}
		fields := []*uint64{&r.at, &r.story, &r.into}
		if data = data[1:]; r.kind < joined || r.kind > broke {
			return errBadRecord
		}
		if r.kind != merged {
			fields = fields[:2]
		}
		for _, field := range fields {
			value, length := binary.Uvarint(data)
			if length <= 0 {
				return errBadRecord
			}
			*field, data = value, data[length:]
		}
		visit(r)
	}
	return nil
}

// Ledger says which story each document is in. It never changes, and a later one shares its memory.
// It may still name documents that have been removed, so sizes are counted from a snapshot.
type Ledger struct {
	journal store.Journal
	// bytes is how much of the journal has been read.
	bytes int
	// joiners holds, in order, the written rows of the documents that joined a story, and joins those stories.
	joiners, joins []uint64
	// news holds the records of the stories that broke, and of those among them that merged.
	news       []record
	newestNews uint64
	// mergedAway holds, in order, the stories that merged into others.
	mergedAway []uint64
	fates      *fates
}

// fates is shared by a ledger and its successors, and only grows.
type fates struct {
	mu         sync.RWMutex
	successors map[uint64]succession
	broken     map[uint64]bool
	// earliest holds, for a story that took others in, the least id among them.
	earliest map[uint64]uint64
}

type succession struct {
	into uint64
	// number tells the ledgers that came before this merge from those after it.
	number int
}

func newLedger() *Ledger {
	return &Ledger{fates: &fates{successors: map[uint64]succession{}, broken: map[uint64]bool{}, earliest: map[uint64]uint64{}}}
}

// with returns the ledger that has these further bytes of a journal. Only the newest ledger may be extended.
func (l *Ledger) with(journal store.Journal, data []byte) (*Ledger, error) {
	next, f := *l, l.fates
	next.journal, next.bytes = journal, l.bytes+len(data)
	f.mu.Lock()
	defer f.mu.Unlock()
	return &next, decode(data, func(r record) {
		switch r.kind {
		case joined:
			next.joiners, next.joins = append(next.joiners, r.at), append(next.joins, r.story)
			return
		case merged:
			f.successors[r.story], next.mergedAway = succession{r.into, len(next.mergedAway)}, append(next.mergedAway, r.story)
			f.earliest[r.into] = min(f.earliestOf(r.story), f.earliestOf(r.into))
			delete(f.earliest, r.story)
		case broke:
			f.broken[r.story] = true
		}
		if f.broken[r.story] {
			next.news, next.newestNews = append(next.news, r), max(next.newestNews, r.at)
		}
	})
}

func (f *fates) earliestOf(id uint64) uint64 {
	if earliest, found := f.earliest[id]; found {
		return earliest
	}
	return id
}

// firstRow returns a row that none of a story's documents comes before.
func (l *Ledger) firstRow(id uint64) uint64 {
	l.fates.mu.RLock()
	defer l.fates.mu.RUnlock()
	for {
		next, found := l.fates.successors[id]
		if !found {
			return l.fates.earliestOf(id) - 1
		}
		id = next.into
	}
}

func (l *Ledger) hasBroken(id uint64) bool {
	l.fates.mu.RLock()
	defer l.fates.mu.RUnlock()
	return l.fates.broken[id]
}

// since returns the news that documents from a written row on caused.
func (l *Ledger) since(row uint64) []record {
	if row > l.newestNews {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.news), func(r record) bool { return r.at < row })
}

// Current returns the id of the story that this one is now part of.
func (l *Ledger) Current(id uint64) uint64 {
	l.fates.mu.RLock()
	defer l.fates.mu.RUnlock()
	for {
		next, found := l.fates.successors[id]
		if !found || next.number >= len(l.mergedAway) {
			return id
		}
		id = next.into
	}
}

// Of returns a document's story. It is 0 if the document has no term, or has not been assigned yet.
func (l *Ledger) Of(ref counts.Ref) uint64 {
	written := ref.Written()
	if written >= l.journal.Rows || ref.Tokens() == 0 {
		return 0
	}
	if at, found := slices.BinarySearch(l.joiners, written); found {
		return l.Current(l.joins[at])
	}
	return l.Current(written + 1)
}

// shrink returns a journal's records but for those of removed documents, and of stories that have none left.
// documents must be at least as new as the records.
func shrink(whole []byte, documents *counts.Documents) []byte {
	l, err := newLedger().with(store.Journal{Rows: math.MaxUint64}, whole)
	if err != nil {
		return whole // Whoever reads it next begins again.
	}
	liveJoins, liveStories := make([]bool, len(l.joiners)), map[uint64]bool{}
	for ref := range documents.All() {
		if at, found := slices.BinarySearch(l.joiners, ref.Written()); found {
			liveJoins[at] = true
		}
		// Only a story that merged or broke has a record to keep.
		if id := l.Of(ref); l.fates.broken[id] || l.fates.earliest[id] != 0 {
			liveStories[id] = true
		}
	}
	var (
		kept  []byte
		joins int
	)
	_ = decode(whole, func(r record) { // It has been decoded once.
		live := liveStories[l.Current(r.story)]
		if r.kind == joined {
			live, joins = liveJoins[joins], joins+1
		}
		if live {
			kept = r.appendTo(kept)
		}
	})
	return kept
}
