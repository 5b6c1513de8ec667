package keyphrase

import (
	"bytes"

	"github.com/fqstream/fqstream/internal/text/analysis"
)

// word is a token, or several with hyphens between them.
type word struct {
	analysis.Span
	traits
	// from and to bound its tokens.
	from, to int
	// follows says that a phrase could go on to it from the word before.
	follows bool
	// pair is two characters of a script that is written without spaces, and overlaps its neighbours.
	pair bool
	// shouted and prose describe its line: all in capitals, or with small initials, unlike a headline.
	shouted, prose bool
}

// read finds the tokens and words of a title and its text.
func (e *Extractor) read(title, body []byte) {
	e.words.Trim()
	terms, forms := e.words.Size()
	if forms < len(e.forms) || terms < len(e.terms) {
		e.forms, e.terms = nil, nil
	}
	e.text = appendStart(e.text[:0], e.words.Visible(title))
	e.text = appendStart(append(e.text, "\n\n"...), e.words.Visible(body))
	for _, token := range e.tokens {
		if int(token.Term) < len(e.terms) {
			e.terms[token.Term] = termUse{}
		}
	}
	e.tokens, _ = e.words.ScanVisible(e.tokens[:0], e.text)
	e.spans = e.words.Locate(e.spans[:0], e.text, e.tokens)
	terms, forms = e.words.Size()
	e.forms, e.terms = append(e.forms, make([]traits, forms-len(e.forms))...), append(e.terms, make([]termUse, terms-len(e.terms))...)
	e.gatherWords()
}

// appendStart appends as much of a text as fits in MostBytes, without cutting a word that has white space before it.
func appendStart(dst, text []byte) []byte {
	const longestWord = 256
	if room := max(0, MostBytes-len(dst)); len(text) > room {
		text = text[:room]
		if space := bytes.LastIndexAny(text, " \n"); space >= 0 && space >= room-longestWord {
			text = text[:space]
		}
		text = bytes.ToValidUTF8(text, nil)
	}
	return append(dst, text...)
}

func (e *Extractor) gatherWords() {
	e.list = e.list[:0]
	line, end := 0, 0 // where the line began in the list, and where the last token ended
	for i, token := range e.tokens {
		span := e.spans[i]
		if span.Start >= span.End { // It has no place in the text.
			break
		}
		if e.forms[token.Form] == 0 {
			e.forms[token.Form] = e.traitsOf(token.Form, e.words.Term(token.Term))
		}
		e.terms[token.Term].count++
		t := e.forms[token.Form] | never.when(isAddress(e.text, span))
		if token.Join == analysis.Hyphen {
			w := &e.list[len(e.list)-1]
			w.traits = w.traits&(spelling|startsCapital|startsSmall|elided|t&(stop|stopIfShouted)) | t&spelling
			w.End, w.to, end = span.End, i+1, span.End
			continue
		}
		w := word{Span: span, traits: t, from: i, to: i + 1, follows: token.Join != analysis.Break}
		switch gap := e.text[min(end, span.Start):span.Start]; {
		case i == 0:
		case span.Start < end:
			w.pair = token.Join == analysis.Break
			e.list[len(e.list)-1].pair = w.pair
		case bytes.IndexByte(gap, '\n') >= 0:
			describeLine(e.list[line:])
			// A wrapped sentence usually goes on with a small letter, and a new heading or item does not.
			line, w.follows = len(e.list), w.follows && t.has(startsSmall)
		case len(gap) > 0 && (t | e.list[len(e.list)-1].traits).has(japanese), bytes.IndexByte(gap, '\t') >= 0, bytes.HasPrefix(gap, columnGap):
			w.follows = false
		}
		e.list, end = append(e.list, w), span.End
	}
	describeLine(e.list[line:])
	e.joinPairs()
}

// columnGap parts the columns of a table.
var columnGap = []byte("   ")

// isAddress reports whether a token is part of a mail address, or is a mention.
func isAddress(text []byte, token analysis.Span) bool {
	return token.Start > 0 && text[token.Start-1] == '@' || token.End < len(text) && text[token.End] == '@'
}

func describeLine(line []word) {
	shouted, prose := true, false
	for _, w := range line {
		shouted, prose = shouted && !w.has(hasSmall), prose || w.has(startsSmall) && !w.has(stop)
	}
	for i := range line {
		line[i].shouted, line[i].prose = shouted, prose
	}
}

// joinPairs lets a pair of characters follow the one that it overlaps, if the text repeats both about as often.
// With no dictionary, nothing else shows that they belong together.
func (e *Extractor) joinPairs() {
	for i := 1; i < len(e.list); i++ {
		if before, w := &e.list[i-1], &e.list[i]; w.pair && w.Start < before.End {
			a, b := e.terms[e.tokens[before.from].Term].count, e.terms[e.tokens[w.from].Term].count
			w.follows = min(a, b) > 1 && 2*min(a, b) > max(a, b)
		}
	}
}
