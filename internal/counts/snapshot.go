// Package counts is what readers see of a corpus's exact counts: immutable Arrow segments and term
// parts, and the snapshots that are made of them. Package head is the one writer of these.
package counts

import "github.com/fqstream/fqstream/schema"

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
	// Reindex is the last request to reindex that came since the last checkpoint, or nil.
	Reindex *Reindex
}

// Reindex is a request to analyze a corpus's texts again.
type Reindex struct {
	ID string `json:"id"`
	// From is the [schema.Corpus.ReindexedAt] of the settings that it changes. It is void if the corpus has others by then.
	From     uint64          `json:"from"`
	Analyzer schema.Analyzer `json:"analyzer"`
	Phrases  bool            `json:"phrases"`
}
