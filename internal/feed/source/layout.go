package source

import (
	"fmt"
	"slices"
	"strings"
)

// Layout says how a file is read. For JSON, it lists the fields of the first records.
type Layout struct {
	File string `json:"file"`
	// Refused is why a file of a folder is not read. The other fields are then empty.
	Refused string `json:"refused,omitzero"`
	Format  string `json:"format,omitzero"`
	Gzip    bool   `json:"gzip,omitzero"`
	// Encoding is the one that the options name.
	Encoding string `json:"encoding,omitzero"`
	// Lines says that each line of a text file is a document.
	Lines bool   `json:"lines,omitzero"`
	Sheet string `json:"sheet,omitzero"`
	// Separator is empty for a table of one column.
	Separator string `json:"separator,omitzero"`
	// HeaderLine counts from 1.
	HeaderLine int `json:"header_line,omitzero"`
	// Label is the one that the file's folder gives.
	Label  string    `json:"label,omitzero"`
	Fields []Mapping `json:"fields,omitzero"`
	// Unused are the columns or top-level fields that feed nothing.
	Unused []string `json:"unused,omitzero"`
	// Warnings say what may have been misread. They are complete once the file has been read.
	Warnings []string `json:"warnings,omitzero"`
}

// Mapping says that the column or JSON field From feeds a document's Field.
type Mapping struct {
	Field string `json:"field"`
	From  string `json:"from"`
}

// maxNames bounds the fields listed for JSON, whose every record may bring new ones.
const maxNames = 200

func (l *Layout) use(field, from string) {
	if mapping := (Mapping{field, from}); len(l.Fields) < maxNames && !slices.Contains(l.Fields, mapping) {
		l.Fields = append(l.Fields, mapping)
	}
}

func addName(names []string, name string) []string {
	if len(names) >= maxNames || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// Describe returns the layout as lines for people.
func (l Layout) Describe() []string {
	if l.Refused != "" {
		return []string{fmt.Sprintf("%s: not read: %s", l.File, l.Refused)}
	}
	facts := []string{l.Format}
	for _, fact := range []struct {
		holds bool
		text  string
	}{
		{l.Gzip, "gzipped"},
		{l.Encoding != "", l.Encoding},
		{l.Lines, "a document a line"},
		{l.Format == FormatText && !l.Lines, "one document"},
		{l.Sheet != "", fmt.Sprintf("sheet %q", l.Sheet)},
		{l.Separator != "", fmt.Sprintf("separated by %q", l.Separator)},
		{l.HeaderLine > 0, fmt.Sprintf("header on line %d", l.HeaderLine)},
		{l.Label != "", fmt.Sprintf("labelled %q", l.Label)},
	} {
		if fact.holds {
			facts = append(facts, fact.text)
		}
	}
	lines := []string{l.File + ": " + strings.Join(facts, ", ")}
	for _, mapping := range l.Fields {
		lines = append(lines, fmt.Sprintf("  %-7s from %q", mapping.Field, mapping.From))
	}
	if len(l.Unused) > 0 {
		lines = append(lines, "  unused: "+quoteAll(l.Unused))
	}
	return lines
}
