package source

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/text/document"
)

// draft gathers the fields of one document, whatever the format they come from.
type draft struct {
	id, title, time     string
	texts, labels, tags []string
	// meta holds the members of an object, and verbatim those of the line itself, each after a comma.
	meta, verbatim []byte
	line           []byte
}

func (r *reading) newDraft() *draft {
	d := &r.draft
	*d = draft{texts: d.texts[:0], labels: d.labels[:0], tags: d.tags[:0], meta: d.meta[:0], verbatim: d.verbatim[:0], line: d.line}
	if r.layout.Label != "" {
		d.labels = append(d.labels, r.layout.Label)
	}
	return d
}

// set puts a value into the draft's field.
func (r *reading) set(b binding, value string) (err error) {
	switch d := &r.draft; b.field {
	case fieldID:
		d.id = value
	case fieldText:
		if value != "" || len(d.texts) == 0 {
			d.texts = append(slices.DeleteFunc(d.texts, func(text string) bool { return text == "" }), value)
		}
	case fieldTitle:
		d.title = value
	case fieldLabels:
		d.labels = r.appendNames(d.labels, value)
	case fieldTags:
		d.tags = r.appendNames(d.tags, value)
	case fieldMeta:
		d.meta = appendString(appendKey(d.meta, b.name), value)
	case fieldTime:
		d.time, err = r.canonicalTime(value)
	}
	return err
}

// appendNames adds the labels or tags that one cell holds.
func (r *reading) appendNames(names []string, value string) []string {
	items := slices.Values([]string{value})
	if listed, isList := splitList(value); isList {
		items = slices.Values(listed)
	} else if r.LabelSeparator != "" {
		items = strings.SplitSeq(value, r.LabelSeparator)
	}
	for name := range items {
		if len(names) > r.limits.Labels {
			break // That is enough for the parser to refuse the line.
		}
		names = append(names, listOf(trim(name))...)
	}
	return names
}

func (r *reading) canonicalTime(value string) (string, error) {
	parsed, dated, err := r.readTime(value)
	if !dated {
		return "", err
	}
	return parsed.UTC().Format(time.RFC3339Nano), nil
}

// readTime also keeps the file's first time.
func (r *reading) readTime(value string) (parsed time.Time, dated bool, err error) {
	if parsed, dated, err = r.times.Read(trim(value)); dated && !r.evidence.hasTime {
		r.evidence.hasTime, r.evidence.firstTime = true, parsed
	}
	return parsed, dated, err
}

// emitDraft hands over the draft, which was read from raw, unless there is a reason to reject it.
func (r *reading) emitDraft(line int, raw []byte, reason error) error {
	if reason != nil {
		return r.emit(line, raw, reason)
	}
	data := r.draft.encode()
	if len(data) > r.limits.DocumentBytes {
		return r.emit(line, raw, document.TooLong(r.limits))
	}
	r.evidence.hasDocument = r.evidence.hasDocument || len(r.draft.texts) > 0
	return r.emit(line, data, nil)
}

// encode returns the draft as a line, valid until the next call.
func (d *draft) encode() []byte {
	line := appendMember(d.line[:0], fieldID, d.id)
	line = appendMember(line, fieldTitle, d.title)
	if len(d.texts) > 0 {
		// The blank line keeps phrases from crossing fields.
		line = appendString(appendKey(line, fieldText), strings.Join(d.texts, "\n\n"))
	}
	line = appendList(line, fieldLabels, d.labels)
	line = appendList(line, fieldTags, d.tags)
	line = appendMember(line, fieldTime, d.time)
	if len(d.meta) > 0 {
		line = append(appendKey(line, fieldMeta), enclose(d.meta)...)
	}
	d.line = enclose(append(line, d.verbatim...))
	return d.line
}

// enclose turns members that each follow a comma into an object, in place.
func enclose(members []byte) []byte {
	if len(members) == 0 {
		return append(members, "{}"...)
	}
	members[0] = '{'
	return append(members, '}')
}

func appendMember(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	return appendString(appendKey(dst, key), value)
}

func appendList(dst []byte, key string, values []string) []byte {
	if len(values) == 0 {
		return dst
	}
	dst = append(appendKey(dst, key), '[')
	for _, value := range values {
		dst = append(appendString(dst, value), ',')
	}
	return append(dst[:len(dst)-1], ']')
}

func appendKey(dst []byte, key string) []byte {
	return append(appendString(append(dst, ','), key), ':')
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // It can only report invalid UTF-8, which the readers have refused.
	return dst
}
