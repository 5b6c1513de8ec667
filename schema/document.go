package schema

import "encoding/json"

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
