// Package analysis turns text into terms: it normalizes, splits into words,
// drops stop words and stems. docs/analyzer.md gives the rules.
//
// A corpus's documents are analyzed once, so any change to the terms that a
// text gives needs a new [Version].
package analysis

import (
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// The versions of the rules. New corpora get Version, and a corpus keeps the one that it has.
const (
	FirstVersion = 1
	Version      = 2
)

// maxCacheBytes is the size past which Trim forgets the cache.
const maxCacheBytes = 24 << 20

// Token is one occurrence of a term. Its ids are dense, local to the
// [Analyzer] that gave them, and valid until [Analyzer.Trim].
type Token struct {
	Term uint32
	// Form is the word as written. A form belongs to exactly one term.
	Form uint32
	Join Join
}

// Analyzer splits texts into tokens, and remembers the term of every form that
// it has seen. It is not safe for concurrent use: make one for each goroutine.
type Analyzer struct {
	first          bool // under the rules of FirstVersion
	language       string
	whitespaceOnly bool
	japanese       bool
	stem           bool
	stripHTML      bool
	maxTermBytes   int
	stopWords      map[string]stopRule
	keepsStopWords bool
	// countsAccents says that the corpus's terms keep their accents. With matching set, this analyzer's do not.
	countsAccents, matching bool
	stemmer                 stemmer
	normalizer              normalizer

	forms formCache
	terms termSet
	// capitals has the term of each form whose entry says termCapitals.
	capitals map[uint32]uint32

	out output // of the Scan in progress
	run plainRun
}

// output is what a scan has produced so far.
type output struct {
	tokens    []Token
	oversized int
	gap       gap // since the last token
	lines     lines
}

// New returns an analyzer for stored settings, which drops terms longer than
// maxTermBytes. It is cheap: tables grow, and dictionaries load, on demand.
func New(settings schema.Analyzer, maxTermBytes int) (*Analyzer, error) {
	if settings.Version < FirstVersion || settings.Version > Version {
		return nil, fmt.Errorf("unknown analyzer version %d: this build knows version %d; "+
			"use a build at least as new as the one that created the corpus", settings.Version, Version)
	}
	if err := checkTokenizer(settings.Tokenizer); err != nil {
		return nil, err
	}
	if err := checkLanguage(settings.Language); err != nil {
		return nil, err
	}
	if maxTermBytes < 1 {
		return nil, fmt.Errorf("the limit on a term's size is %d bytes: it must be at least 1", maxTermBytes)
	}
	a := &Analyzer{
		first:          settings.Version == FirstVersion,
		language:       settings.Language,
		whitespaceOnly: settings.Tokenizer == schema.TokenizerWhitespace,
		japanese:       settings.Language == languageJapanese,
		stem:           settings.Stem,
		stripHTML:      settings.StripHTML,
		maxTermBytes:   maxTermBytes,
		stopWords:      make(map[string]stopRule, len(settings.StopWords)),
		stemmer:        stemmers[settings.Language],
		normalizer:     newNormalizer(settings.Version, settings.Language),
		forms:          newFormCache(),
		terms:          newTermSet(),
		capitals:       map[uint32]uint32{},
	}
	a.countsAccents = a.language == languageNone && !a.first && !a.whitespaceOnly
	own, builtIn := SplitStopWords(settings)
	for _, word := range builtIn {
		a.stopWords[word] = stopUnlessCapitals
	}
	for _, word := range own {
		a.stopWords[word] = stopAlways
	}
	return a, nil
}

// Scan appends the tokens of text's visible content to dst, and keeps no
// reference to either. It may overwrite dst's spare capacity. A word whose term
// or form is longer than the limit is dropped and counted in oversized.
func (a *Analyzer) Scan(dst []Token, text []byte) (tokens []Token, oversized int) {
	return a.ScanVisible(dst, a.Visible(text))
}

// ScanVisible is [Analyzer.Scan] for a caller that already has the result of [Analyzer.Visible].
func (a *Analyzer) ScanVisible(dst []Token, text []byte) (tokens []Token, oversized int) {
	return a.scan(dst, text, lines{text: text})
}

func (a *Analyzer) scan(dst []Token, text []byte, lines lines) (tokens []Token, oversized int) {
	a.out = output{tokens: dst, lines: lines}
	if a.whitespaceOnly {
		a.scanFields(text)
	} else {
		a.scanText(text)
	}
	tokens, oversized = a.out.tokens, a.out.oversized
	a.out = output{}
	return tokens, oversized
}

// Term returns the indexed form that a [Token.Term] stands for. The string is
// never overwritten, but it shares a large buffer: clone it to keep it long.
func (a *Analyzer) Term(id uint32) string {
	return a.terms.list.at(id)
}

// Form returns the word that a [Token.Form] stands for: in NFKC, with its
// letter case kept. It shares memory as the result of [Analyzer.Term] does.
func (a *Analyzer) Form(id uint32) string {
	form := a.forms.list.at(id)
	if a.japanese {
		form, _, _ = strings.Cut(form, baseFormSeparator)
	}
	return form
}

// Size returns bounds on the ids given so far: every id is less than its bound.
func (a *Analyzer) Size() (terms, forms int) {
	return a.terms.list.len(), a.forms.list.len()
}

// Trim forgets the cache, and so every id, if it has passed its bound. Nothing
// else frees memory, so call it between batches.
func (a *Analyzer) Trim() {
	a.normalizer.trim()
	if a.cacheBytes() > maxCacheBytes {
		a.forms, a.terms = newFormCache(), newTermSet()
		clear(a.capitals)
	}
}

func (a *Analyzer) cacheBytes() int {
	return a.forms.bytes() + a.terms.bytes()
}

// Terms returns the terms of text's visible content in order, and never nil.
// Like Scan, it adds to the cache.
func (a *Analyzer) Terms(text string) []string {
	tokens, _ := a.Scan(nil, []byte(text))
	return a.termsOf(tokens)
}

func (a *Analyzer) termsOf(tokens []Token) []string {
	terms, clones := make([]string, len(tokens)), map[uint32]string{}
	for i, token := range tokens {
		if terms[i] = clones[token.Term]; terms[i] == "" {
			terms[i] = strings.Clone(a.Term(token.Term))
			clones[token.Term] = terms[i]
		}
	}
	return terms
}

// emit outputs the token of a word, unless the word is dropped.
func (a *Analyzer) emit(form []byte) {
	if len(form) > a.maxTermBytes {
		a.record(entry{term: termOversized})
		return
	}
	a.record(a.lookUp(form))
}

func (a *Analyzer) record(e entry) {
	switch e.term {
	case termOversized:
		a.out.oversized++
		a.out.gap = gapBreak
	case termStopped:
		a.out.gap = gapBreak
	case termCapitals:
		if a.inShoutedLine() {
			a.out.gap = gapBreak
		} else {
			a.record(entry{a.capitals[e.form], e.form})
		}
	default:
		a.out.tokens = append(a.out.tokens, Token{Term: e.term, Form: e.form, Join: a.out.gap.join()})
		a.out.gap = gapEmpty
	}
}

// lookUp returns the ids of a form, working out its term on first sight.
func (a *Analyzer) lookUp(form []byte) entry {
	key := keyOf(form)
	if e, ok := a.forms.get(key, form); ok {
		return e
	}
	e := entry{form: a.forms.list.add(form)}
	e.term = termStopped
	if word, rule := a.wordOf(a.forms.list.at(e.form)); word != "" && (rule != stopAlways || a.keepsStopWords) {
		e.term = a.termOf(word)
		if rule == stopUnlessCapitals && !a.keepsStopWords {
			a.capitals[e.form], e.term = e.term, termCapitals
		}
	}
	a.forms.put(key, e)
	return e
}

// wordOf returns the folded word that a form's term is made from, and what the stop list says of that form.
func (a *Analyzer) wordOf(form string) (word string, rule stopRule) {
	if a.whitespaceOnly {
		return form, stopNever
	}
	if a.japanese {
		if written, base, inflected := strings.Cut(form, baseFormSeparator); inflected {
			form, rule = base, a.stopWords[a.normalizer.fold(written)].forForm(written)
		}
	}
	word = a.normalizer.fold(form)
	rule = max(rule, a.stopWords[word].forForm(form))
	if rest, elided := a.stemmer.cutElision(word); elided && a.stem && !isURL(word) {
		_, written, _ := strings.Cut(form, "'")
		return rest, max(rule, a.stopWords[rest].forForm(written))
	}
	return word, rule
}

// termOf returns the id of a word's term, or termOversized or termStopped if it has none.
func (a *Analyzer) termOf(word string) uint32 {
	term := word
	switch {
	case a.whitespaceOnly:
		return a.terms.intern(word)
	case isURL(word):
	case a.first:
		if a.stem {
			term = a.stemmer.stem(word)
		}
	case !isSymbol(word):
		term = a.plainTerm(word)
	case a.stem:
		term = stemSymbol(word)
	}
	switch {
	case term == "":
		return termStopped
	case len(term) > a.maxTermBytes:
		return termOversized
	}
	return a.terms.intern(term)
}
