package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/text/document"
)

// shape is what one line of JSON shows about how to read its file, when no flag maps the fields.
type shape int

const (
	// noDocument shows nothing: the line is broken, or is a delete or a relabel.
	noDocument shape = iota
	// asProducersSend can be passed on untouched.
	asProducersSend
	// needsMapping spells a key or a time in a way that only the mapper reads.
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
	}
	switch {
	case !slices.ContainsFunc(m.members, func(field member) bool { return field.key == fieldText }):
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
	if field.name == fieldTime {
		return m.onlyMapperReadsTime(field)
	}
	return parsedKeys[field.name] == "" && m.isBound(field) &&
		!slices.ContainsFunc(m.members, func(other member) bool { return other.name == field.key && parsedKeys[other.name] != "" })
}

// onlyMapperReadsTime reports whether the mapper recognizes a time that the document parser
// refuses. A time that neither recognizes is a fault of its line, and says nothing of the file.
func (m *objectMapper) onlyMapperReadsTime(field member) bool {
	if kind := field.value.Kind(); kind != '"' && kind != '0' {
		return false
	}
	written, _, err := m.times.parse(trim(scalar(field.value)))
	if err != nil {
		return errors.Is(err, errTwoWays)
	}
	_, err = document.NewParser(m.limits).Parse(fmt.Appendf(nil, `{"text":"","time":%s}`, []byte(field.value)), written)
	return err != nil
}
