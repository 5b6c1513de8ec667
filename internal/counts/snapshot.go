// Package counts is what readers see of a corpus's exact counts: immutable Arrow segments and term
// parts, and the snapshots that are made of them. Package head is the one writer of these.
package counts

// Snapshot is a corpus's counts at one commit. A snapshot that a reader returns never changes.
// One that a reader lends to a function is overwritten by a later commit, and must not be kept.
type Snapshot struct {
	Tally Tally
	Terms *Terms
	// Documents and Categories are loaded only for the readers that ask for them.
	Documents  *Documents
	Categories Categories
}

// Checkpoint is the whole of a corpus's counts, in immutable pieces.
type Checkpoint struct {
	Tally     Tally
	TermParts []*TermPart
	Segments  []*Segment
}
