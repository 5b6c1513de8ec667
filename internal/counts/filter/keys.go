package filter

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// key is something that a document can have, by which an [Index] finds the filters worth trying.
type key struct {
	// field is Term, Label, Tag, ID or meta. A key of meta is a value, at whatever path.
	field, text string
	// prefix stands for any term that begins with the text.
	prefix bool
}

// needs lists what a document must have to pass a filter: at least one key of each group. It may ask
// for less than the filter does, but never for more. So a NOT, or a model's field, needs nothing.
type needs [][]key

func (c *compiler) needs(n *node) (all needs) {
	switch {
	case n.op == opAnd:
		for _, child := range n.children {
			all = append(all, c.needs(child)...)
		}
	case n.op == opOr:
		var either []key
		for _, child := range n.children {
			group := c.needs(child).narrowest()
			if group == nil {
				return nil
			}
			either = append(either, group...)
		}
		return needs{either}
	case n.op == opWord && n.prefix && n.text != "":
		return needs{{{Term, c.analyzer.Fold(n.text), true}}}
	case n.op == opWord && !n.prefix, n.op == opPhrase:
		return c.needsOfWords(n)
	case n.op != opField:
	case n.field == Term:
		return needs{{{Term, n.text, n.prefix}}}
	case n.prefix:
	case strings.HasPrefix(n.field, meta):
		return needs{{metaKey(n.text)}}
	case !slices.Contains(modelFields, n.field):
		return needs{{{field: n.field, text: n.text}}}
	}
	return all
}

func (c *compiler) needsOfWords(n *node) (all needs) {
	for _, word := range c.finder.Words(n.text) {
		// A Han character is found inside other terms, and a Korean noun before its particles.
		if _, han := c.analyzer.LoneHan(word.Term, true); !han && (n.op == opWord || !c.stopStems[word.Term]) {
			all = append(all, []key{{Term, word.Term, len(c.analyzer.WithParticles(word.Term)) > 1}})
		}
	}
	return all
}

// narrowest guesses the group that the fewest documents have a key of: few keys, and long ones. It is nil if there are none.
func (all needs) narrowest() []key {
	if len(all) == 0 {
		return nil
	}
	breadth := func(group []key) (sum float64) {
		for _, k := range group {
			sum += 1 / float64(1+len(k.text)*len(k.text))
		}
		return sum
	}
	best := all[0]
	for _, group := range all[1:] {
		if breadth(group) < breadth(best) {
			best = group
		}
	}
	return best
}

// metaKey is the same for every way of writing a number.
func metaKey(value string) key {
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		value = strconv.FormatFloat(math.Abs(number), 'g', -1, 64) // -0 equals 0, and a key may be too wide.
	}
	return key{field: meta, text: value}
}

// tokens passes every string, number and boolean of a meta to visit, its keys included.
func (m *metaReader) tokens(meta []byte, visit func(string)) {
	m.input = *bytes.NewBuffer(meta)
	m.decoder.Reset(&m.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := m.decoder.ReadToken(); err == nil; token, err = m.decoder.ReadToken() {
		visit(token.String())
	}
}
