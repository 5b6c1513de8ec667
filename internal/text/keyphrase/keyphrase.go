// Package keyphrase finds the phrases of a text that could name its subject, and ranks them. It tags no
// parts of speech: stop words, punctuation and a few rules for each language cut the text. docs/keyphrases.md has the rules.
package keyphrase

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// MostBytes is how much of a document's title and text is read. A phrase that first comes later could hardly rank.
const MostBytes = 64 << 10

// Extractor finds phrases by a corpus's analyzer. It remembers the words that it has
// seen, so keep it for many texts. It is not safe for concurrent use.
type Extractor struct {
	words        *analysis.Analyzer
	language     string
	grammar      grammar
	elides       bool
	builtInStops map[string]bool
	// forms and terms are by the analyzer's ids.
	forms []traits
	terms []termUse

	// The rest is of the last text.
	text   []byte
	tokens []analysis.Token
	spans  []analysis.Span
	list   []word
	// hasNouns says that some word inside a sentence has a capital, as German nouns do if the writer bothers.
	hasNouns bool
	phrases  []phrase
	places   map[termList]int
}

// termUse is what the last text has of a term.
type termUse struct {
	count int
	// weight is 0 until the term is weighed.
	weight float64
}

// termList is the terms of a phrase, by the analyzer's ids.
type termList struct {
	ids [mostTokens]uint32
	n   uint32
}

func (l *termList) all() []uint32 { return l.ids[:l.n] }

// phrase is the runs of a text that have the same terms.
type phrase struct {
	terms termList
	// run is the first of them, unless that is in a headline and another is not.
	run []word
	// first is how many tokens come before the first of them.
	first, count int
}

// New returns an extractor for a corpus. A phrase ends at its language's stop words even if the corpus counts them.
func New(corpus schema.Corpus) (*Extractor, error) {
	settings := corpus.Analyzer
	own, _ := analysis.SplitStopWords(settings)
	all, err := analysis.Settings(analysis.Options{Version: settings.Version, Language: settings.Language, StopWords: own})
	if err != nil {
		return nil, err
	}
	settings.StopWords = all.StopWords
	e := &Extractor{language: settings.Language, grammar: grammars()[settings.Language], builtInStops: map[string]bool{}, places: map[termList]int{}}
	e.elides = e.grammar["l'"] != 0
	for _, word := range all.StopWords {
		e.builtInStops[word] = true
	}
	e.words, err = analysis.NewWithStopWords(settings, corpus.Limits.TermBytes)
	return e, err
}

// Terms returns the terms of some words, as a [Candidate] would have them.
func (e *Extractor) Terms(words string) []string { return e.words.Terms(words) }

// Candidate is a phrase of a text, or a single word.
type Candidate struct {
	// Text is as written, with one space for any white space.
	Text string
	// Terms are its indexed forms in order, without stop words. No two candidates of a text have the same.
	Terms []string
	// Count is how often the text has it as a whole phrase.
	Count int
}

// Candidates returns the phrases of a document, in the order in which they first come.
func (e *Extractor) Candidates(title, body []byte) []Candidate {
	e.find(title, body)
	candidates := make([]Candidate, len(e.phrases))
	for i, p := range e.phrases {
		candidates[i] = Candidate{Text: e.written(p.run), Count: p.count}
		for _, id := range p.terms.all() {
			candidates[i].Terms = append(candidates[i].Terms, strings.Clone(e.words.Term(id)))
		}
	}
	return candidates
}

// find fills e.phrases.
func (e *Extractor) find(title, body []byte) {
	e.read(title, body)
	e.phrases, e.hasNouns = e.phrases[:0], false
	for _, w := range e.list {
		e.hasNouns = e.hasNouns || w.follows && w.has(startsCapital)
	}
	clear(e.places)
	e.eachRun(func(run []word) {
		terms, fits := e.termsOf(run)
		if !fits || len(run) == 1 && (run[0].has(emptyNoun) || utf8.RuneCount(e.text[run[0].Start:run[0].End]) == 1) {
			return
		}
		at, seen := e.places[terms]
		if !seen {
			at, e.places[terms] = len(e.phrases), len(e.phrases)
			e.phrases = append(e.phrases, phrase{terms: terms, run: run, first: run[0].from})
		}
		p := &e.phrases[at]
		if p.count++; run[0].prose && !p.run[0].prose {
			p.run = run
		}
	})
}

func (e *Extractor) termsOf(run []word) (terms termList, fits bool) {
	for _, token := range e.tokens[run[0].from:run[len(run)-1].to] {
		if t := e.forms[token.Form]; t.has(stop) || t.has(stopIfShouted) && run[0].shouted {
			continue
		}
		if terms.n == mostTokens {
			return terms, false
		}
		terms.ids[terms.n] = token.Term
		terms.n++
	}
	return terms, terms.n > 0
}

// written returns a run as the text has it, less an article that is elided before it and a possessive after it.
func (e *Extractor) written(run []word) string {
	text := e.text[run[0].Start:run[len(run)-1].End]
	if at := bytes.IndexAny(text, "'’"); at >= 0 {
		if run[0].has(elided) {
			text = bytes.TrimLeft(text[at:], "'’")
		} else if e.language == "en" {
			text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("'s")), []byte("’s"))
		}
	}
	return strings.Join(strings.Fields(string(text)), " ")
}
