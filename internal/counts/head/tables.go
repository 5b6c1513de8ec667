// Package head is the aggregator's changing copy of a corpus's counts. It applies messages one
// by one, and seals what has changed into the segments and term parts of package counts.
package head

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Tables applies a corpus's messages, in stream order. Adding or removing a
// document costs its length. It reads no clock, so its counts depend on the stream alone.
type Tables struct {
	tally      counts.Tally
	vocabulary *vocabulary
	rows       counts.HashIndex // of the live documents, by id
	labelUses  map[string]*int

	keepsText bool
	window    window
	// fingerprints holds the live documents' term counts, and is nil unless duplicates are dropped.
	fingerprints *fingerprints

	sealed   *counts.Documents
	unsealed unsealed
	seals    int
	// rewriteNext is the request to compact that the last seal passed on, or 0.
	rewriteNext uint64

	postings []bag.Posting
}

// unsealed holds the changes since the last seal.
type unsealed struct {
	documents []counts.Document // the rows up to Tally.NextRow; a removed one has no ID
	postings  []byte
	removed   map[uint64]bool // rows of the sealed segments
	bytes     int
	texts     counts.TextChanges
	compact   uint64 // the sequence of the last request to compact
	reindex   *counts.Reindex
}

// Resume returns tables that go on from a checkpoint. The zero checkpoint is an empty corpus.
func Resume(from counts.Checkpoint, counting schema.Counting) (*Tables, error) {
	vocabulary, err := loadVocabulary(from.TermParts, from.Tally.TermSlots)
	if err != nil {
		return nil, err
	}
	t := &Tables{
		tally: from.Tally, vocabulary: vocabulary, sealed: new(counts.Documents).With(from.Segments),
		rows: counts.NewHashIndex(int(from.Tally.Documents)), labelUses: map[string]*int{}, keepsText: counting.KeepText,
	}
	t.tally.Clock = cmp.Or(t.tally.Clock, counting.Clock)
	if counting.Dedupe {
		t.fingerprints = newFingerprints()
	}
	var labels []string
	for ref := range t.sealed.All() {
		t.rows.Put(counts.Hash(ref.ID()), uint32(ref.Row()))
		labels = ref.Labels(labels[:0])
		t.countLabels(labels, +1)
		if t.fingerprints != nil {
			t.postings = ref.Postings(t.postings[:0])
			t.fingerprints.hold(t.postings, ref.Digest())
		}
	}
	t.window.Window = t.tally.WindowInForce(counting)
	t.queueAll()
	return t, nil
}

// AsOf returns the stream sequence of the last message applied.
func (t *Tables) AsOf() uint64 { return t.tally.AsOf }

// UnsealedBytes returns about how much memory the changes since the last seal take.
func (t *Tables) UnsealedBytes() int { return t.unsealed.bytes }

// Dictionary remembers the corpus's ids for a batch's terms, so that each is looked up once.
type Dictionary struct {
	terms []batch.Term
	ids   []uint32
	// seals is how many there had been when ids was filled, since a seal may free some of them.
	seals int
}

// NewDictionary returns the dictionary to apply a batch's messages with.
func NewDictionary(b *batch.Batch) *Dictionary {
	return &Dictionary{terms: b.Terms, seals: -1}
}

// Apply counts the message that follows [Tables.AsOf]. It keeps references to
// the message until the next seal.
func (t *Tables) Apply(message *batch.Message, dictionary *Dictionary) {
	if dictionary.seals != t.seals {
		dictionary.ids, dictionary.seals = t.vocabulary.resolveAll(dictionary.terms), t.seals
	}
	t.tally.AsOf = message.Seq
	t.tally.Rejected += uint64(message.Rejected)
	t.tally.OversizedTerms += uint64(message.Oversized)
	for i := range message.Lines {
		switch line := &message.Lines[i]; line.Op {
		case document.Put:
			written := t.tally.NextRow
			if t.put(line, message.Arrival, dictionary); t.tally.NextRow > written && len(message.Places) > 0 {
				place := message.Places[i]
				t.unsealed.texts.Added = append(t.unsealed.texts.Added, counts.TextSource{Written: written, Seq: message.Seq, Offset: place.Offset, Length: place.Length})
			}
		case document.Relabel:
			t.relabel(line.ID, line.Labels)
		case document.Delete:
			t.remove(line.ID)
		}
	}
}

// SkipTo records that the stream has lost the messages after [Tables.AsOf], up to and including seq.
func (t *Tables) SkipTo(seq uint64) {
	t.tally.Gaps += seq - t.tally.AsOf
	t.tally.AsOf = seq
}

func (t *Tables) put(line *batch.Line, arrival int64, dictionary *Dictionary) {
	added := counts.Document{
		Written: t.tally.NextRow, ID: line.ID, Time: t.advanceWatermark(line.Time, arrival),
		Tags: line.Tags, Meta: line.Meta, Preview: line.Preview, Runs: line.Runs,
	}
	t.expire()
	replaced := t.remove(line.ID)
	if replaced.ID != "" {
		t.tally.Replaced++
	}
	added.Labels = t.labelsAfter(&replaced, line)
	if t.isLate(added.Time) {
		t.tally.Late++
		return
	}
	t.postings, added.Tokens = translate(t.postings[:0], line.Postings, dictionary.ids)
	if t.fingerprints != nil && !t.fingerprints.add(t.postings, bag.Digest(line.Runs)) {
		t.tally.Duplicates++
		return
	}
	t.vocabulary.add(t.postings, uint64(added.Tokens))
	added.Postings = t.unsealed.pack(t.postings)
	t.tally.Tokens += uint64(added.Tokens)
	t.appendRow(added)
	if keepsLabels(line) && wasCorrected(&replaced) {
		t.relabel(added.ID, added.Labels) // So that they still count as a correction.
	}
	t.trim()
}

// translate unpacks a line's postings, with the corpus's ids in place of its batch's, and adds up their counts.
func translate(dst []bag.Posting, packed []byte, ids []uint32) (postings []bag.Posting, tokens uint32) {
	postings = bag.Unpack(dst, packed)
	for i, p := range postings {
		postings[i].Term = ids[p.Term]
		tokens += p.Count
	}
	return postings, tokens
}

// remove returns the document that had this id, or the zero one.
func (t *Tables) remove(id string) counts.Document {
	removed, found := t.takeRow(id)
	if !found {
		return removed
	}
	t.postings = bag.Unpack(t.postings[:0], removed.Postings)
	t.vocabulary.subtract(t.postings, uint64(removed.Tokens))
	if t.fingerprints != nil {
		t.fingerprints.remove(t.postings, bag.Digest(removed.Runs))
	}
	t.tally.Tokens -= uint64(removed.Tokens)
	if t.keepsText {
		t.unsealed.texts.Removed = append(t.unsealed.texts.Removed, removed.Written)
	}
	return removed
}

func (t *Tables) countLabels(labels []string, change int) {
	for _, label := range labels {
		uses := t.labelUses[label]
		if uses == nil {
			uses = new(int)
			t.labelUses[strings.Clone(label)] = uses
		}
		if *uses += change; *uses == 0 {
			delete(t.labelUses, label)
		}
	}
}

// pack stores postings in blocks, so that a document costs no allocation of its own.
func (u *unsealed) pack(postings []bag.Posting) []byte {
	const blockBytes = 256 << 10
	if need := bag.MaxPostingBytes * len(postings); cap(u.postings)-len(u.postings) < need {
		u.postings = make([]byte, 0, max(min(2*cap(u.postings), blockBytes), need))
	}
	start := len(u.postings)
	u.postings = bag.Pack(u.postings, postings)
	return u.postings[start:]
}

// emptied returns an empty set of changes. After a large commit it reuses the documents slice, since a bulk feed will fill it again.
func (u *unsealed) emptied() unsealed {
	const fullBytes = 8 << 20 // Less than the aggregator lets a bulk feed gather for one commit.
	if u.bytes < fullBytes {
		return unsealed{}
	}
	clear(u.documents)
	return unsealed{documents: u.documents[:0]}
}

// textChanges returns the changes of texts, in which one that came and went again need not be stored.
func (u *unsealed) textChanges() counts.TextChanges {
	slices.Sort(u.texts.Removed)
	u.texts.Added = slices.DeleteFunc(u.texts.Added, func(source counts.TextSource) bool {
		_, removed := slices.BinarySearch(u.texts.Removed, source.Written)
		return removed
	})
	return u.texts
}

// sealOnto returns a table with these changes as one more segment, after some compaction. With rewrite, it holds no removed row.
func (u *unsealed) sealOnto(sealed *counts.Documents, rewrite bool) *counts.Documents {
	live := slices.DeleteFunc(u.documents, func(row counts.Document) bool { return row.ID == "" })
	if len(live)+len(u.removed) > 0 {
		sealed = sealed.With(append(sealed.Segments(), counts.NewSegment(live, slices.Sorted(maps.Keys(u.removed)))))
	}
	if rewrite {
		sealed = sealed.WithoutRemoved()
	}
	return sealed.Compacted()
}

// Seal turns the changes since the last seal into Arrow tables, does some
// compaction, and returns the result. Unchanged pieces keep their identity.
func (t *Tables) Seal() counts.Checkpoint {
	texts, compact, rewrite, reindex := t.unsealed.textChanges(), t.unsealed.compact, t.rewriteNext, t.unsealed.reindex
	t.sealed = t.unsealed.sealOnto(t.sealed, rewrite != 0)
	t.rewriteNext, t.unsealed = compact, t.unsealed.emptied()
	t.vocabulary.seal()
	if t.window.isCluttered(t.rows.Len()) {
		t.queueAll()
	}
	t.seals++
	t.tally.Documents, t.tally.Categories = uint64(t.rows.Len()), uint64(len(t.labelUses))
	t.tally.Terms, t.tally.TermSlots = uint64(t.vocabulary.ids.Len()), len(t.vocabulary.sums)
	return counts.Checkpoint{
		Tally: t.tally, TermParts: t.vocabulary.parts, Segments: t.sealed.Segments(),
		Documents: t.sealed, Texts: texts, Compact: compact, Rewrite: rewrite, Reindex: reindex,
	}
}

// NeedsCompaction reports whether a seal would free or merge something, even with no new message.
func (t *Tables) NeedsCompaction() bool { return t.sealed.NeedsCompaction() }
