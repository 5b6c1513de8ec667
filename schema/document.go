package schema

import (
	"encoding/json"
	"time"
)

// Name is an id or a label. In JSON it is a string, or a number that stands for its digits.
type Name string

// UnmarshalJSON implements json.Unmarshaler.
func (n *Name) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && (data[0] == '-' || '0' <= data[0] && data[0] <= '9') {
		*n = Name(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(n))
}

// GetQuery is the request on query.get.
type GetQuery struct {
	Query
	ID Name `json:"id"`
}

// StoredDocument is the reply on query.get. If it has a cursor, the next page has more of the title and text.
type StoredDocument struct {
	Header
	ID string `json:"id"`
	// Title and Text are exactly as they were sent. If the corpus does not have them, they are left out and Reason says why.
	Title  *string  `json:"title,omitzero"`
	Text   *string  `json:"text,omitzero"`
	Reason string   `json:"reason,omitzero"`
	Labels []string `json:"labels"`
	Tags   []string `json:"tags"`
	// Time is by the corpus's clock.
	Time    time.Time       `json:"time"`
	Meta    json.RawMessage `json:"meta,omitzero"`
	Preview string          `json:"preview"`
	// Keyphrases are the text's ten best.
	Keyphrases []Keyphrase `json:"keyphrases,omitzero"`
}

// Rejection is a refused line. It is the message on the rejected subject.
type Rejection struct {
	Version int `json:"version"`
	// AsOf is the stream sequence of the message that held the line.
	AsOf uint64 `json:"as_of"`
	// File is where `fqstream feed` read the line. Other producers leave it empty.
	File string `json:"file,omitzero"`
	// Line counts from 1, in the file if there is one and otherwise in the message.
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	// Excerpt is the line's first 4 KB.
	Excerpt string `json:"excerpt"`
}
