package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fqstream/fqstream/schema"
)

// The limits of a filter.
const (
	mostBytes   = 256 << 10
	mostDepth   = 100
	mostClauses = 1000
	// mostScans bounds the phrases and word prefixes, since each reads texts or the whole vocabulary.
	mostScans = 100
)

type op uint8

const (
	opAnd op = iota
	opOr
	opNot
	opWord
	opPhrase
	opField
)

// node is an operator with its children, or a clause.
type node struct {
	op       op
	children []*node
	// text is a word, a phrase or the value of a field. prefix says that a * followed it.
	field, text string
	prefix      bool
}

func (n *node) walk(visit func(*node)) {
	if n != nil {
		visit(n)
		for _, child := range n.children {
			child.walk(visit)
		}
	}
}

// parser reads this grammar by recursive descent:
//
//	either = all {"OR" all}
//	all    = unary {["AND"] unary}
//	unary  = {"NOT" | "-"} ("(" either ")" | clause)
//	clause = [field ":"] (word | quoted) ["*"]
type parser struct {
	text                      string
	at, depth, clauses, scans int
}

// parse returns nil for the empty filter.
func parse(text string) (*node, error) {
	switch {
	case text == "":
		return nil, nil
	case len(text) > mostBytes:
		return nil, schema.Errorf(schema.CodeBadRequest, "the filter takes %d bytes, and the limit is %d: divide it among several queries", len(text), mostBytes)
	case !utf8.ValidString(text):
		return nil, schema.Errorf(schema.CodeBadRequest, "the filter is not valid UTF-8: check the terminal's encoding")
	}
	p := &parser{text: text}
	root, err := p.either()
	if err == nil && p.at < len(text) {
		return nil, p.fault(p.at, "this ) closes nothing")
	}
	return root, err
}

func (p *parser) either() (*node, error) {
	return p.list(opOr, p.all, func() bool { return p.take("OR") })
}

func (p *parser) all() (*node, error) {
	return p.list(opAnd, p.unary, func() bool { return p.take("AND") || !p.ended() && !p.sees("OR") })
}

func (p *parser) list(operator op, item func() (*node, error), goesOn func() bool) (*node, error) {
	var children []*node
	for more := true; more; more = goesOn() {
		child, err := item()
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	if len(children) == 1 {
		return children[0], nil
	}
	return &node{op: operator, children: children}, nil
}

func (p *parser) unary() (n *node, err error) {
	negated := false
	for p.take("NOT") || p.takeMinus() {
		negated = !negated
	}
	switch {
	case p.ended() || p.sees("AND") || p.sees("OR"):
		return nil, p.fault(p.at, "a word, a phrase or a field is missing")
	case p.text[p.at] == '(':
		n, err = p.group()
	default:
		n, err = p.clause()
	}
	if negated {
		n = &node{op: opNot, children: []*node{n}}
	}
	return n, err
}

func (p *parser) group() (*node, error) {
	open := p.at
	if p.at, p.depth = p.at+1, p.depth+1; p.depth > mostDepth {
		return nil, p.fault(open, "it nests more than %d deep", mostDepth)
	}
	inner, err := p.either()
	if err == nil && p.at == len(p.text) {
		err = p.fault(open, "this ( is never closed")
	}
	p.at, p.depth = p.at+1, p.depth-1
	return inner, err
}

// fieldStart matches a field's name and its colon. A key of meta may be quoted.
var fieldStart = regexp.MustCompile(`^(?:meta\."[^"]*"|meta\.[^\s:"()]*|[A-Za-z_][\w.]*):`)

func (p *parser) clause() (n *node, err error) {
	start := p.at
	if p.clauses++; p.clauses > mostClauses {
		return nil, p.fault(start, "it has more than %d clauses, so divide it among several queries", mostClauses)
	}
	n = &node{op: opWord}
	if name := fieldStart.FindString(p.text[start:]); name != "" && !strings.HasPrefix(p.text[start+len(name):], "//") { // That is a URL.
		n.op, n.field, p.at = opField, strings.ReplaceAll(strings.TrimSuffix(name, ":"), `"`, ""), start+len(name)
		if err := p.checkField(start, n.field); err != nil {
			return nil, err
		}
	}
	if opening, _ := utf8.DecodeRuneInString(p.text[p.at:]); isQuote(opening) {
		err = p.quoted(n)
	} else {
		err = p.bare(n)
	}
	if err == nil && (n.op == opPhrase || n.prefix && (n.op == opWord || n.field == Term)) {
		if p.scans++; p.scans > mostScans {
			err = p.fault(start, "it has more than %d phrases and prefixes, so divide it among several queries", mostScans)
		}
	}
	return n, err
}

func (p *parser) checkField(at int, field string) error {
	fields := append([]string{Label, Tag, ID, Term}, modelFields...)
	if slices.Contains(fields, field) || strings.HasPrefix(field, meta) && field != meta {
		return nil
	}
	remedy := fmt.Sprintf("use %s or meta.KEY, or put the words in quotes", strings.Join(fields, ", "))
	if near := nearest(field, slices.Values(fields)); len(near) > 0 {
		remedy = "did you mean " + near[0] + "?"
	}
	return p.fault(at, "there is no field %.60q (%s)", field, remedy)
}

func (p *parser) bare(n *node) error {
	start := p.at
	word := p.word()
	p.at += len(word)
	n.text, n.prefix = strings.CutSuffix(word, "*")
	if star := strings.IndexByte(n.text, '*'); star >= 0 {
		return p.fault(start+star, "a * can only end a word")
	}
	if word == "" {
		return p.fault(start, "one value must follow the colon, as in %.60[1]s:a OR %.60[1]s:b", n.field)
	}
	return nil
}

// quoted reads up to the closing quote. A backslash takes the next character as it is.
func (p *parser) quoted(n *node) error {
	start := p.at
	opening, size := utf8.DecodeRuneInString(p.text[start:])
	var (
		text    strings.Builder
		escaped bool
	)
	for i, r := range p.text[start+size:] {
		switch closes := r == '"' || opening != '"' && isQuote(r); {
		case escaped || r != '\\' && !closes:
			text.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		default:
			p.at = start + size + i + utf8.RuneLen(r)
			if n.text, n.prefix = text.String(), strings.HasPrefix(p.text[p.at:], "*"); n.op == opWord {
				n.op = opPhrase
			}
			if n.prefix && n.op == opPhrase {
				return p.fault(p.at, "a * cannot follow a phrase")
			} else if n.prefix {
				p.at++
			}
			return nil
		}
	}
	return p.fault(start, "this quote is never closed")
}

// isQuote includes the curly quotes that phones and word processors put in.
func isQuote(r rune) bool { return r == '"' || r == '“' || r == '”' || r == '„' }

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' || isQuote(r) }

func (p *parser) word() string {
	rest := p.text[p.at:]
	if end := strings.IndexFunc(rest, endsWord); end >= 0 {
		return rest[:end]
	}
	return rest
}

// ended passes over white space, and reports whether the filter or its group ends there.
func (p *parser) ended() bool {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace))
	return p.at == len(p.text) || p.text[p.at] == ')'
}

func (p *parser) sees(operator string) bool {
	return !p.ended() && strings.HasPrefix(p.text[p.at:], operator) && p.word() == operator
}

func (p *parser) take(operator string) bool {
	seen := p.sees(operator)
	if seen {
		p.at += len(operator)
	}
	return seen
}

// takeMinus leaves a dash that stands alone, which is punctuation.
func (p *parser) takeMinus() bool {
	if p.ended() || p.text[p.at] != '-' {
		return false
	}
	next, size := utf8.DecodeRuneInString(p.text[p.at+1:])
	if size == 0 || unicode.IsSpace(next) || next == ')' {
		return false
	}
	p.at++
	return true
}

// fault shows the filter around a place, with a mark there. It is one line, so that it reads the same in a log, in JSON and at a terminal.
func (p *parser) fault(at int, format string, args ...any) error {
	const shown = 40
	before, after := []rune(p.text[:at]), []rune(p.text[at:])
	place := len(before) + 1
	if len(before) > shown {
		before = append([]rune("…"), before[len(before)-shown:]...)
	}
	if len(after) > shown {
		after = append(after[:shown], '…')
	}
	return schema.Errorf(schema.CodeBadRequest, "the filter is wrong at character %d: %s: `%s▶%s`", place, fmt.Sprintf(format, args...), string(before), string(after))
}
