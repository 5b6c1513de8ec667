package filter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// mostPhraseWords bounds the work at each word of a text.
const mostPhraseWords = 200

// Pattern is words that stand side by side, by their stems. With Prefix it is one word, whose stem begins so.
type Pattern struct {
	Stems  []string
	Prefix bool
	// Quoted lets it match stop words. Without it, the US that was sought does not mark every "us".
	Quoted bool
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
	return p.Quoted || !words.IsStopWord(tokens[0].Form)
}

// EveryWord returns an analyzer with a corpus's settings that also gives the stop words, for one goroutine.
func EveryWord(settings schema.Corpus) (*analysis.Analyzer, error) {
	return analysis.NewForMatching(settings.Analyzer, settings.Limits.TermBytes)
}

// phrase finds the documents that hold a phrase's terms, and then looks at the order of their words.
func (c *compiler) phrase(text string, sought bool) (s *step, err error) {
	if c.words == nil {
		if c.words, err = EveryWord(c.corpus.Settings); err != nil {
			return nil, err
		}
		c.stopStems = map[string]bool{}
		for _, stem := range c.words.Terms(strings.Join(analysis.StopWords(c.corpus.Settings.Analyzer), " ")) {
			c.stopStems[stem] = true
		}
	}
	pattern, words := Pattern{Stems: c.words.Terms(text), Quoted: true}, c.finder.Words(text)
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
	steps := []*step{sideBySide(pattern.Stems, c.corpus.Settings)}
	for _, word := range words {
		// A text may have this word as a stop word with the same stem, as "will" is for "wills", and then its postings lack it.
		if !c.stopStems[word.Term] {
			c.Words, steps = append(c.Words, word), append(steps, holding(word.Finds...))
		}
	}
	return allOf(steps...), nil
}

// sideBySide passes the documents that have these stems in this order.
func sideBySide(stems []string, settings schema.Corpus) *step {
	// A reindex keeps the texts and changes their stems, so what is cached of them is named for the analyzer.
	analyzer, _ := json.Marshal(settings.Analyzer) // It has only strings, numbers and booleans.
	variant := fmt.Sprintf("%x-%d", xxhash.Sum64(analyzer), settings.Limits.TermBytes)
	return &step{readsText, func(w *worker, rows bag.RowSet) error {
		if w.few != nil {
			return w.sideBySideAmongFew(rows, stems)
		}
		if w.findPart == nil {
			w.findPart = w.corpus.TextParts()
		}
		w.refs = w.refs[:0]
		for index := range rows.All() {
			w.refs = append(w.refs, counts.Ref{Segment: w.segment, Index: index})
		}
		// In this order each object of texts comes up once, even after relabels.
		slices.SortFunc(w.refs, func(a, b counts.Ref) int { return cmp.Compare(a.Written(), b.Written()) })
		var (
			last    *counts.TextPart
			wording *counts.Wording
			phrase  []byte
		)
		for _, ref := range w.refs {
			part, err := w.findPart(w.ctx, ref)
			if err != nil {
				return err
			}
			if part != nil && part != last {
				if wording, err = part.Wording(w.ctx, variant, func() (*analysis.Analyzer, error) { return EveryWord(settings) }); err != nil {
					return err
				}
				last, phrase = part, wording.Code(stems)
			}
			if part == nil || !wording.Has(ref.Written(), phrase) { // A text that was lost has no phrase.
				rows.Remove(ref.Index)
			}
		}
		return nil
	}}
}

func (w *worker) sideBySideAmongFew(rows bag.RowSet, stems []string) error {
	for index := range rows.All() {
		has, err := w.few.has(w.ctx, w.corpus, counts.Ref{Segment: w.segment, Index: index}, stems)
		if err != nil {
			return err
		}
		if !has {
			rows.Remove(index)
		}
	}
	return nil
}
