package source

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/text/document"
)

// shape is what one line of JSON shows about how to read its file, when no flag maps the fields.
type shape int

const (
	// noDocument shows nothing: the line is broken, or is a delete or a relabel.
	noDocument shape = iota
	// asProducersSend can be passed on untouched.
	asProducersSend
	// needsMapping spells a key, a list or a date in a way that only the mapper reads.
	needsMapping
)

// parsedKeys are those that the document parser reads, with the fields that they feed.
var parsedKeys = map[string]string{
	"id": fieldID, "text": fieldText, "title": fieldTitle, "label": fieldLabels, "labels": fieldLabels,
	"tags": fieldTags, "time": fieldTime, "meta": fieldMeta, "delete": "delete", "relabel": "relabel", "keep_labels": "keep_labels",
}

// inspect returns the shape of a line. If the line is faulty, advice is the reason for
// rejecting it, which can suggest a flag where the document parser's reason could not.
func (m *objectMapper) inspect(line []byte) (_ shape, advice error) {
	if err := m.parse(line); err != nil {
		return noDocument, err
	}
	m.noteNames(func(field member) bool { return parsedKeys[field.name] != "" })
	for _, field := range m.members {
		if fed := parsedKeys[field.name]; fed != "" {
			m.layout.use(fed, field.name)
		}
		m.evidence.hasText = m.evidence.hasText || field.key == fieldText
		if field.name == fieldTime && !m.evidence.hasTime {
			m.noteTime(field.value)
		}
	}
	switch {
	case !slices.ContainsFunc(m.members, func(field member) bool { return field.key == fieldText || field.key == fieldTitle }):
		if !m.isEdit() {
			// It does not wrap errNoText: such a line never fails its file.
			advice = fmt.Errorf(`the line has no "text": add it, or %s; the fields are %s`, errNoText.Error(), quoteAll(namesOf(m.members)))
		}
		return noDocument, advice
	case !m.evidence.hasDocument && slices.ContainsFunc(m.members, m.onlyMapperReads):
		return needsMapping, nil
	}
	return asProducersSend, nil
}

func (m *objectMapper) onlyMapperReads(field member) bool {
	switch parsedKeys[field.name] {
	case fieldTime:
		return m.times.MetYearLast() // A line alone cannot settle the order of day and month.
	case fieldLabels, fieldTags:
		_, isList := splitList(scalar(field.value))
		return field.value.Kind() == '"' && isList
	case "":
		return m.isBound(field) &&
			!slices.ContainsFunc(m.members, func(other member) bool { return other.name == field.key && parsedKeys[other.name] != "" })
	}
	return false
}

// noteTime keeps the file's first time, as the document parser will read it.
func (m *objectMapper) noteTime(value jsontext.Value) {
	if value.Kind() == '"' {
		_, _, _ = m.readTime(scalar(value)) // The parser will refuse a bad one.
	} else if microseconds, valid := document.ParseTime(string(value)); valid {
		m.evidence.hasTime, m.evidence.firstTime = true, time.UnixMicro(microseconds)
	}
}
