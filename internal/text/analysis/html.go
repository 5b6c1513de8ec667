package analysis

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Visible returns what a reader sees of text: under the StripHTML setting its
// content without markup, and otherwise text itself. It never overwrites text.
// Call it once, since a second call would take a decoded "&lt;b&gt;" for a tag.
func (a *Analyzer) Visible(text []byte) []byte {
	if !a.stripHTML || !bytes.ContainsAny(text, "<&") {
		return text
	}
	return StripHTML(text)
}

// blockBreak is a blank line, which no phrase crosses.
const blockBreak = "\n\n"

// StripHTML returns the text that a browser would show, with a blank line between blocks.
func StripHTML(markup []byte) []byte {
	visible := make([]byte, 0, len(markup))
	tokenizer := html.NewTokenizer(bytes.NewReader(markup))
	tokenizer.AllowCDATA(true) // Feeds wrap their text in it.
	hidden, broken := false, false
	for {
		switch kind := tokenizer.Next(); kind {
		case html.ErrorToken: // Reading from memory, it can only be the end.
			return visible
		case html.TextToken:
			if hidden {
				continue
			}
			if broken && len(visible) > 0 {
				visible = append(visible, blockBreak...)
			}
			visible, broken = append(visible, tokenizer.Text()...), false
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokenizer.TagName()
			element := atom.Lookup(name)
			hidden = kind == html.StartTagToken && isHidden(element)
			broken = broken || !isInline(element)
			if !hidden {
				tokenizer.NextIsNotRawText() // Or the tags inside noscript would count as words.
			}
		}
	}
}

// isHidden lists the elements whose content is not shown. The tokenizer gives that content as a single text token.
func isHidden(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

// isInline lists the elements that can lie inside a word. Unknown ones are
// left out, so that the fields of an XML record do not run together.
func isInline(element atom.Atom) bool {
	switch element {
	case atom.A, atom.Abbr, atom.Acronym, atom.B, atom.Bdi, atom.Bdo, atom.Big, atom.Cite, atom.Code, atom.Data,
		atom.Del, atom.Dfn, atom.Em, atom.Font, atom.I, atom.Ins, atom.Kbd, atom.Label, atom.Mark, atom.Nobr,
		atom.Ruby, atom.S, atom.Samp, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup,
		atom.Time, atom.Tt, atom.U, atom.Var, atom.Wbr:
		return true
	}
	return false
}
