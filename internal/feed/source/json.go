package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/fqstream/fqstream/internal/text/document"
)

// spreadStart begins an array of objects, or an indented object.
var spreadStart = regexp.MustCompile(`^(?:\[\s*(?:\{|$)|\{ *\n[ \t]+")`)

// isSpreadJSON reports whether what should be JSON Lines is an array or is indented, as curl and jq
// give it. An array that fills its line is only a bad line, if others follow.
func isSpreadJSON(start []byte) bool {
	start = document.Trim(start)
	first, _, more := bytes.Cut(start, newline)
	return spreadStart.Match(start) && (!more || !isOneValue(first))
}

// readJSON reads an array of objects, or objects one after another.
func (r *reading) readJSON(text *bufio.Reader) error {
	if startsBinary(text) {
		return r.refuseFile(errBinary)
	}
	if first, _, _ := bytes.Cut(document.Trim(arrived(text)), newline); bytes.HasPrefix(first, []byte("{")) && isOneValue(first) {
		// The first object fits on one line, so read by lines: a broken one then spoils no other.
		return r.mapJSONLines(text)
	}
	values := valueReader{input: text, limit: r.limits.DocumentBytes, line: 1}
	mapper := newObjectMapper(r)
	for {
		line, value, err := values.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errJSONStructure):
			return r.stop(line, err)
		case err != nil:
			return r.readError(values.line, err)
		case len(value) > r.limits.DocumentBytes:
			err = r.emit(line, value, document.TooLong(r.limits))
		default:
			err = mapper.emitObject(line, value)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reading) mapJSONLines(text *bufio.Reader) error {
	return r.eachLine(text, newObjectMapper(r).emitObject)
}

// readJSONLines passes lines through untouched, unless a flag maps them or the first
// document needs mapping. Lines before that document are inspected, so that a rejection can suggest a flag.
func (r *reading) readJSONLines(text *bufio.Reader) error {
	if r.Format == "" && isSpreadJSON(arrived(text)) {
		r.layout.Format = FormatJSON
		return r.readJSON(text)
	}
	if r.mapsFields() || r.FolderLabels {
		return r.mapJSONLines(text)
	}
	mapper := newObjectMapper(r)
	var passing, mapping bool
	return r.eachLine(text, func(number int, line []byte) error {
		if mapping {
			return mapper.emitObject(number, line)
		}
		if r.charset != nil {
			if err := r.checkEncoding(line); err != nil {
				return r.emit(number, line, err)
			}
		}
		if passing && !r.checking {
			return r.emit(number, line, nil)
		}
		shown, advice := mapper.inspect(line)
		switch {
		case passing:
			advice = nil
		case shown == asProducersSend:
			passing, r.evidence.hasDocument = true, true
		case shown == needsMapping:
			mapping, r.layout.Fields, r.layout.Unused = true, nil, nil
			return mapper.emitObject(number, line)
		}
		return r.emit(number, line, advice)
	})
}
