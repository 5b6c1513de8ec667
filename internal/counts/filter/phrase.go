package filter

import (
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// mostPhraseWords bounds the work at each word of a text.
const mostPhraseWords = 200

// Pattern is words that stand side by side, by their stems. With Prefix it is one word, whose stem begins so.
type Pattern struct {
	Stems  []string
	Prefix bool
}

// Begins reports whether the tokens begin with the pattern. They are from [EveryWord].
func (p Pattern) Begins(words *analysis.Analyzer, tokens []analysis.Token) bool {
	if len(tokens) < len(p.Stems) {
		return false
	}
	for i, stem := range p.Stems {
		if term := words.Term(tokens[i].Term); term != stem && (!p.Prefix || !strings.HasPrefix(term, stem)) {
			return false
		}
	}
	return true
}

// EveryWord returns an analyzer with a corpus's settings that also gives the stop words, for one goroutine.
func EveryWord(settings schema.Corpus) (*analysis.Analyzer, error) {
	return analysis.NewWithStopWords(settings.Analyzer, settings.Limits.TermBytes)
}

// phrase finds the documents that hold a phrase's terms, and then reads their texts.
func (c *compiler) phrase(text string, sought bool) (s *step, err error) {
	if c.words == nil {
		if c.words, err = EveryWord(c.corpus.Settings); err != nil {
			return nil, err
		}
		c.stopStems = map[string]bool{}
		for _, stem := range c.words.Terms(strings.Join(c.corpus.Settings.Analyzer.StopWords, " ")) {
			c.stopStems[stem] = true
		}
	}
	pattern, words := Pattern{Stems: c.words.Terms(text)}, Words(c.analyzer, text)
	keepsText := c.corpus.Settings.Counting.KeepText
	switch {
	case len(pattern.Stems) == 0:
		c.dropped = append(c.dropped, text)
		return nil, nil
	case len(pattern.Stems) > mostPhraseWords:
		return nil, schema.Errorf(schema.CodeBadRequest, "the phrase %.60q has %d words, and the limit is %d: quote a part of it", text, len(pattern.Stems), mostPhraseWords)
	case len(pattern.Stems) == 1 && len(words) == 1 && (!keepsText || !c.stopStems[words[0].Term]):
		return c.word(&node{text: text}, sought), nil
	case !keepsText:
		return nil, schema.Errorf(schema.CodeBadRequest,
			"the phrase %.60q needs the documents' text, and this corpus keeps none: leave out the quotes, or feed a new corpus without --no-keep-text", text)
	}
	c.seek(sought, pattern)
	steps := []*step{eachRow(readsText, func(w *worker, ref counts.Ref) (bool, error) { return w.hasPhrase(ref, pattern) })}
	for _, word := range words {
		// A text may have this word as a stop word with the same stem, as "will" is for "wills", and then its postings lack it.
		if !c.stopStems[word.Term] {
			c.Words, steps = append(c.Words, word), append(steps, c.term(word.Term))
		}
	}
	return allOf(steps...), nil
}

func (w *worker) hasPhrase(ref counts.Ref, pattern Pattern) (has bool, err error) {
	if w.words == nil {
		if w.words, err = EveryWord(w.corpus.Settings); err != nil {
			return false, err
		}
		w.findText = w.corpus.Texts()
	}
	text, _, err := w.findText(w.ctx, ref) // A text that was lost has no phrase.
	if err != nil {
		return false, err
	}
	defer w.words.Trim()
	for _, part := range [][]byte{text.Title, text.Body} {
		w.tokens, _ = w.words.Scan(w.tokens[:0], part)
		for i := range w.tokens {
			if pattern.Begins(w.words, w.tokens[i:]) {
				return true, nil
			}
		}
	}
	return false, nil
}
