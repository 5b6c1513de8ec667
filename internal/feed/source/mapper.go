package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/text/document"
)

var (
	errNoText    = errors.New("name the text's field with --text-field")
	errNotObject = errors.New(`the record is not a JSON object: write one such as {"text": "…"}, or name the file's format with --format (json for an array)`)
)

// objectMapper turns JSON objects of any shape into documents.
type objectMapper struct {
	*reading
	splitter
	members []member // of the current object
	values  []jsontext.Value
}

func newObjectMapper(r *reading) *objectMapper { return &objectMapper{reading: r} }

func (m *objectMapper) emitObject(line int, object []byte) error {
	return m.emitDraft(line, object, m.fill(object))
}

func (m *objectMapper) parse(object []byte) (err error) {
	if err := m.checkEncoding(object); err != nil {
		return err
	}
	if object[0] != '{' {
		return errNotObject
	}
	// Counting brackets is much faster than measuring the depth, and nearly always shows it to be within the limit.
	if limit := m.limits.Depth; bytes.Count(object, []byte("{"))+bytes.Count(object, []byte("[")) > limit && isDeeperThan(object, limit) {
		return fmt.Errorf("the JSON is nested deeper than the limit of %d: flatten it", limit)
	}
	m.members, err = m.split(m.members[:0], object)
	return err
}

func (m *objectMapper) fill(object []byte) error {
	if err := m.parse(object); err != nil {
		return err
	}
	d := m.newDraft()
	m.copyVerbatim()
	isEdit := m.isEdit()
	if isEdit {
		d.labels = d.labels[:0]
	} else {
		m.evidence.objects++
	}
	if m.checking {
		m.noteNames(m.isBound)
	}
	var fault error
	for _, b := range m.bindings {
		// An edit takes its text too, so that the parser can refuse a relabel that has one.
		if !isEdit || b.field == fieldID || b.field == fieldText {
			if err := m.fillField(b); fault == nil {
				fault = err
			}
		}
	}
	m.evidence.hasText = m.evidence.hasText || len(d.texts) > 0
	if len(d.texts) == 0 && d.title != "" {
		d.texts = append(d.texts, "")
	}
	if len(d.texts) == 0 && !isEdit && fault == nil {
		return fmt.Errorf("the record has no text in %s: %w; the fields are %s", m.textNames(), errNoText, quoteAll(namesOf(m.members)))
	}
	return fault
}

// isVerbatim reports whether a member goes into the line as it is.
func (m *objectMapper) isVerbatim(field member) bool {
	return (field.name == "delete" || field.name == "relabel" || field.name == "keep_labels" || field.name == fieldMeta && len(m.MetaField) == 0) &&
		!slices.ContainsFunc(m.IgnoreField, func(name string) bool { return fold(name) == field.key })
}

func (m *objectMapper) copyVerbatim() {
	for _, field := range m.members {
		if m.isVerbatim(field) {
			m.draft.verbatim = appendCompact(appendKey(m.draft.verbatim, field.name), field.value)
			if m.checking {
				m.layout.use(field.name, field.name)
			}
		}
	}
}

// isEdit reports whether the object deletes or relabels a document.
func (m *objectMapper) isEdit() bool {
	return slices.ContainsFunc(m.members, func(field member) bool {
		kind := field.value.Kind()
		return (field.name == "delete" && kind == 't' || field.name == "relabel" && kind != 'n') && m.isVerbatim(field)
	})
}

func (m *objectMapper) fillField(b binding) (err error) {
	if m.values, err = m.find(m.values[:0], m.members, b.name); err != nil || len(m.values) == 0 {
		return err
	}
	if m.checking {
		m.found[b] = true
		m.layout.use(b.field, b.name)
	}
	if b.field == fieldMeta {
		m.fillMeta(b.name)
		return nil
	}
	takesList := b.takesMany()
	// Texts are not gathered from an array of objects, which would make a whole export one document.
	if len(m.values) > 1 && (!takesList || b.field == fieldText) {
		return fmt.Errorf("%q has %d values: name a field with one in %s, or if they are separate documents, take their array out of the object around it",
			b.name, len(m.values), b.flag)
	}
	for _, value := range m.values {
		elements := []member{{value: value}}
		if value.Kind() == '[' && b.field == fieldText {
			if text, ok := document.JoinPieces(value); ok {
				return m.set(b, text)
			}
		}
		if value.Kind() == '[' && takesList {
			if elements, err = m.split(nil, value); err != nil {
				return err
			}
		}
		for _, element := range elements {
			if err := m.setScalar(b, element.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *objectMapper) setScalar(b binding, value jsontext.Value) error {
	switch value.Kind() {
	case 'n':
		return nil
	case '{', '[':
		return fmt.Errorf("%q holds an object or array: name a field inside it, as in %s %s.name", b.name, b.flag, b.name)
	}
	return m.set(b, scalar(value))
}

func (m *objectMapper) fillMeta(name string) {
	meta := appendKey(m.draft.meta, name)
	if len(m.values) == 1 {
		m.draft.meta = appendCompact(meta, m.values[0])
		return
	}
	meta = append(meta, '[')
	for _, value := range m.values {
		meta = append(appendCompact(meta, value), ',')
	}
	m.draft.meta = append(meta[:len(meta)-1], ']')
}

func (m *objectMapper) isBound(field member) bool {
	return m.isVerbatim(field) || slices.ContainsFunc(m.bindings, func(b binding) bool {
		return b.key == field.key || strings.HasPrefix(b.key, field.key+".")
	})
}

func (m *objectMapper) noteNames(isUsed func(member) bool) {
	for _, field := range m.members {
		if m.evidence.names = addName(m.evidence.names, field.name); !isUsed(field) {
			m.layout.Unused = addName(m.layout.Unused, field.name)
		}
	}
}
