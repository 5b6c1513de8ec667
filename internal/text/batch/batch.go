// Package batch turns messages of documents into term counts, and carries those
// from the ingest workers to the aggregator.
package batch

import (
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Batch holds the counts of some whole messages, which need not be consecutive.
// It is self-contained: its postings name terms by their index in Terms.
type Batch struct {
	// Origin is the [Origin] of the settings that it was counted with.
	Origin   string
	Messages []Message
	Terms    []Term
}

// Origin names a corpus's incarnation and, once it has been reindexed, its analysis.
func Origin(corpus schema.Corpus) string {
	if corpus.ReindexedAt == 0 {
		return corpus.Incarnation
	}
	return fmt.Sprint(corpus.Incarnation, ".", corpus.ReindexedAt)
}

// Incarnation returns that of the corpus whose messages these are.
func (b *Batch) Incarnation() string {
	incarnation, _, _ := strings.Cut(b.Origin, ".")
	return incarnation
}

// Kind says what a batch holds for a message. The values are part of the wire format.
type Kind uint8

const (
	// Counted is a message whose lines are in the batch.
	Counted Kind = iota
	// Marker stands for a message that the aggregator must read from the stream itself.
	Marker
)

// MaxListed bounds the rejections that are listed for one message. The rest are only counted.
const MaxListed = 10_000

// Message is one message of the docs stream.
type Message struct {
	Seq uint64
	// Arrival is the broker's time for the message, in microseconds since 1970.
	Arrival int64
	Kind    Kind
	Lines   []Line
	// Places says where the message has each of its Lines. It is empty unless the corpus keeps text.
	Places []Place
	// Rejected counts the refused lines, and Rejections lists the first MaxListed.
	Rejected   uint32
	Rejections []schema.Rejection
	// Oversized counts the tokens that were left out for their length.
	Oversized uint32
}

// Line is one valid line.
type Line struct {
	Op document.Op
	ID string
	// Time is in microseconds since 1970, or document.NoTime.
	Time         int64
	Labels, Tags []string
	Meta         string
	Preview      string
	// Postings is packed by bag.Pack, and names no term twice.
	Postings []byte
	// Runs is packed by bag.PackWord, if the corpus keeps phrases, and then by bag.PackDigest.
	Runs []byte
	// KeepLabels is not encoded, since ingest workers of the first release do not know it. Where it matters, the aggregator reads the message itself.
	KeepLabels bool
}

// Place is a range of a message's bytes.
type Place struct{ Offset, Length uint32 }

// Term is an entry of a batch's dictionary.
type Term struct {
	Term string
	// Display is the form most often written in the batch, and Votes how often.
	// It is empty if it is the term itself.
	Display string
	Votes   uint32
}
