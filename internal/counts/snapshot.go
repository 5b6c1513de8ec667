// Package counts is what readers see of a corpus's exact counts: immutable Arrow segments and term
// parts, and the snapshots that are made of them. Package head is the one writer of these.
package counts

// Snapshot is a corpus's counts at one commit. It never changes.
type Snapshot struct {
	Tally Tally
	Terms *Terms
	// Texts says where the documents' texts are stored. A snapshot holds none of them.
	Texts TextIndex
	// Documents and Categories are loaded only for the readers that ask for them.
	Documents  *Documents
	Categories Categories
}

// Checkpoint is the whole of a corpus's counts, in immutable pieces.
type Checkpoint struct {
	Tally     Tally
	TermParts []*TermPart
	Segments  []*Segment

	// The rest is set only in a checkpoint that is to be committed. Documents is the table that Segments make.
	Documents *Documents
	Texts     TextChanges
	// Compact is the sequence of a request to compact that came since the last checkpoint, or 0.
	Compact uint64
	// Rewrite is the last checkpoint's Compact. The work begins only once its request is committed,
	// so that a compaction that fails is given up, and is not replayed by every successor.
	Rewrite uint64
}
