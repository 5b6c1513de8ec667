// Package records takes apart the formats that have a structure of their own: news feeds, mail,
// workbooks and Parquet. It knows nothing of documents; package source maps the records' fields to them.
package records

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/text/analysis"
)

// Record is an item, a mail or a row. It is valid only during the call that yields it.
type Record struct {
	// Line is where it begins, or a row's number, from 1.
	Line int
	// A workbook gives Cells, and the others a JSON Object.
	Cells  []string
	Object []byte
	// Fault is why this record cannot be read. Those after it still can.
	Fault error
}

// Yield takes each record in turn, and returns false to end the reading.
type Yield func(Record) bool

// entry is an item of a feed, or a mail.
type entry struct {
	ID    string            `json:"id"`
	Title string            `json:"title,omitempty"`
	Text  string            `json:"text"`
	Tags  []string          `json:"tags,omitempty"`
	Time  string            `json:"time,omitempty"`
	Meta  map[string]string `json:"meta,omitempty"`
	// Others are there for the flags that name fields.
	Others map[string]string `json:",embed"`
}

func (e *entry) record(line int) Record {
	object, err := json.Marshal(e, json.Deterministic(true))
	return Record{Line: line, Object: object, Fault: err}
}

// contentID is the id of an entry that has no other, so that reading it again replaces it.
func contentID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func visible(markup string) string {
	return strings.TrimSpace(string(analysis.StripHTML([]byte(markup))))
}
