package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/schema"
)

// Parser reads lines. It reuses its buffers, so each goroutine needs its own.
type Parser struct {
	limits      schema.Limits
	input       bytes.Buffer
	decoder     jsontext.Decoder
	options     []jsontext.Options
	title, text []byte
	scratch     []byte
	members     []member
	skipsText   bool
}

// NewParser returns a parser that refuses what passes the limits.
func NewParser(limits schema.Limits) *Parser {
	// Programs that cut text in the middle of an emoji write half a surrogate
	// pair. It becomes U+FFFD; raw bytes are checked before the decoder sees them.
	return &Parser{limits: limits, options: []jsontext.Options{jsontext.AllowInvalidUTF8(true)}}
}

// NewChecker returns a parser that refuses the same lines, but leaves [Line.Title] and [Line.Text] empty.
func NewChecker(limits schema.Limits) *Parser {
	checker := NewParser(limits)
	checker.skipsText = true
	return checker
}

// Trim removes the white space and byte-order mark around a line. A line that is then empty is skipped.
func Trim(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
}

// TooLong is the reason for refusing a line that passes the limit on a document's size.
func TooLong(limits schema.Limits) error {
	return fmt.Errorf("the line is longer than the limit of %s: split the document", humanize.IBytes(uint64(limits.DocumentBytes)))
}

// fields records what chooseOp needs and [Line] does not keep: which keys were given, and a relabel's labels.
type fields struct {
	text, title, relabel, remove bool
	newLabels                    []string
}

// ParseText reads a document that is asked about, and not stored. Its time is of no account, so it is never too far ahead.
func (p *Parser) ParseText(data []byte) (Line, error) {
	line, err := p.Parse(data, time.UnixMicro(math.MaxInt64/2))
	if err == nil && line.Op != Put {
		err = errors.New(`the line has no "text" to read: feed corrections and removals instead`)
	}
	return line, err
}

// Parse reads one trimmed line that arrived at the given time. An error is the
// reason for refusing it. If the line stands in for one that `feed` refused, that is a [*Refusal].
func (p *Parser) Parse(data []byte, arrival time.Time) (Line, error) {
	switch {
	case len(data) > p.limits.DocumentBytes+idAllowance:
		return Line{}, TooLong(p.limits)
	case !utf8.Valid(data):
		return Line{}, errors.New("the line is not valid UTF-8: save the text as UTF-8")
	case len(data) == 0 || data[0] != '{':
		return Line{}, errors.New(`the line is not a JSON object: write one object a line, such as {"text": "…"}`)
	}
	if refusal := readStandIn(data); refusal != nil {
		return Line{}, refusal
	}
	line, has := Line{Time: NoTime}, fields{}
	if err := p.readObject(data, &line, &has); err != nil {
		return Line{}, err
	}
	if err := chooseOp(&line, has); err != nil {
		return Line{}, err
	}
	if line.Op == Put && line.Time > arrival.Add(MaxTimeAhead).UnixMicro() {
		return Line{}, fmt.Errorf(`"time" is %s, more than a day in the future: correct it or leave it out`,
			time.UnixMicro(line.Time).UTC().Format(time.RFC3339))
	}
	return line, nil
}

func (p *Parser) readObject(data []byte, line *Line, has *fields) error {
	var ordinary bool
	if p.members, ordinary = skim(p.members[:0], data); !ordinary {
		return p.decodeObject(data, line, has)
	}
	for _, m := range p.members {
		if err := p.readField(m, line, has); err != nil {
			return err
		}
	}
	return nil
}

func (p *Parser) decodeObject(data []byte, line *Line, has *fields) error {
	p.input = *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input, p.options...)
	if _, err := p.decoder.ReadToken(); err != nil {
		return p.syntaxError(err)
	}
	for p.decoder.PeekKind() != '}' {
		quoted, err := p.decoder.ReadValue()
		if err != nil {
			return p.syntaxError(err)
		}
		var keyBuffer [16]byte
		key := unquote(keyBuffer[:0], quoted)
		value, err := p.decoder.ReadValue()
		if err != nil {
			return p.syntaxError(err)
		}
		if err := p.readField(member{key, value, int(p.decoder.InputOffset())}, line, has); err != nil {
			return err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return p.syntaxError(err)
	}
	if end := p.decoder.InputOffset(); end < int64(len(data)) {
		return fmt.Errorf("more follows the JSON object, at byte %d: write one object a line", end+1)
	}
	return nil
}

func (p *Parser) syntaxError(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon: write each whole object on one line")
	case !ok:
		return fmt.Errorf("the line is not valid JSON: %w", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %.80q appears twice: keep one", syntax.JSONPointer.LastToken())
	case strings.Contains(syntax.Err.Error(), "depth"):
		return p.tooDeep()
	}
	return fmt.Errorf("the line is not valid JSON: %w, at byte %d", syntax.Err, syntax.ByteOffset+1)
}

func (p *Parser) tooDeep() error {
	return fmt.Errorf("the JSON is nested deeper than the limit of %d: flatten it", p.limits.Depth)
}

func (p *Parser) readField(m member, line *Line, has *fields) (err error) {
	key, value := m.key, m.value
	if kind := value.Kind(); (kind == '{' || kind == '[') && 1+depth(value) > p.limits.Depth {
		return p.tooDeep()
	}
	if string(key) == "id" && (value.Kind() == 'n' || string(value) == `""`) {
		line.blankID.end = m.end
		line.blankID.start = line.blankID.end - len(value)
		return nil
	}
	if line.saysKeep = line.saysKeep || string(key) == "keep_labels"; value.Kind() == 'n' {
		return nil
	}
	switch string(key) {
	case "id":
		line.ID, err = p.name("id", value)
	case "text":
		p.text, err = p.readText(p.text[:0], "text", value)
		line.Text, has.text = p.text, true
	case "title":
		p.title, err = p.readText(p.title[:0], "title", value)
		line.Title, has.title = p.title, true
	case "label":
		line.Labels, err = p.names(line.Labels, "label", value)
	case "labels":
		line.Labels, err = p.names(line.Labels, "labels", value)
	case "tags":
		line.Tags, err = p.names(nil, "tags", value)
	case "relabel":
		has.relabel = true
		has.newLabels, err = p.names(nil, "relabel", value)
	case "delete":
		has.remove, err = readBool("delete", value)
	case "keep_labels":
		line.KeepLabels, err = readBool("keep_labels", value)
	case "time":
		line.Time, err = readTime(value)
	case "meta":
		line.Meta, err = p.meta(value)
	}
	return err
}

func readBool(key string, value jsontext.Value) (bool, error) {
	if kind := value.Kind(); kind != 't' && kind != 'f' {
		return false, wrongType(key, value, "true or false")
	}
	return value.Kind() == 't', nil
}

func chooseOp(line *Line, has fields) error {
	switch {
	case has.remove && has.relabel:
		return errors.New(`the line has both "delete" and "relabel": keep one`)
	case has.relabel && (has.text || has.title):
		return errors.New(`the line has both "relabel" and text: to replace the document, use "labels"`)
	case (has.remove || has.relabel) && line.ID == "":
		return errors.New(`"delete" and "relabel" need the "id" of a document`)
	case has.remove:
		*line = Line{Op: Delete, ID: line.ID, Time: NoTime}
	case has.relabel:
		*line = Line{Op: Relabel, ID: line.ID, Labels: has.newLabels, Time: NoTime}
	case !has.text && !has.title:
		return errors.New(`the line has no "text": add it, even if empty`)
	}
	return nil
}
