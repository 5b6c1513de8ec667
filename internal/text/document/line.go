// Package document reads the JSON lines that producers send. `feed` and the
// ingest workers share it, so that they refuse the same lines.
package document

import (
	"math"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// DefaultLimits are those that a new corpus gets.
var DefaultLimits = schema.Limits{
	DocumentBytes: 16 << 20,
	TermBytes:     512,
	NameBytes:     2048,
	Labels:        1000,
	MetaBytes:     64 << 10,
	Depth:         100,

	NormalizedBytes: 32 << 20,
	Tokens:          10_000_000,
	Terms:           1_000_000,
	Cells:           5_000_000,
}

// Op is what a line asks for. The values are stored in batches.
type Op uint8

// The operations.
const (
	Put Op = iota
	Relabel
	Delete
)

// NoTime is the time of a document that gives none.
const NoTime = math.MinInt64

// MaxTimeAhead is how far a document's time may pass its arrival. Without a
// limit, one mistyped year would empty a time window.
const MaxTimeAhead = 24 * time.Hour

// Line is a valid line.
type Line struct {
	Op Op
	// ID is empty if the document has none.
	ID string
	// Title and Text are valid until the parser's next call.
	Title, Text []byte
	// Labels and Tags hold no string twice.
	Labels, Tags []string
	// Time is in microseconds since 1970, or NoTime.
	Time int64
	// Meta is compact JSON, or empty.
	Meta string
	// KeepLabels asks that a document without labels keep those of the one that it replaces.
	KeepLabels bool

	// saysKeep is set if the line has the key "keep_labels", whatever its value.
	saysKeep bool
	// blankID is where the line has an id of null or "", if it does.
	blankID struct{ start, end int }
}
