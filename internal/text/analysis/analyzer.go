// Package analysis turns text into terms: it normalizes, splits into words,
// drops stop words and stems. docs/analyzer.md gives the rules.
//
// A corpus's documents are analyzed once, so any change to the terms that a
// text gives needs a new version, after [VersionWithText].
package analysis

import (
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// Version names the rules that this package implements.
const Version = 1

// VersionWithText has the same rules. It marks a corpus that keeps its text, so that workers which would not store that refuse it.
const VersionWithText = 2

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
	whitespaceOnly bool
	japanese       bool
	stem           bool
	stripHTML      bool
	maxTermBytes   int
	stopWords      map[string]bool
	stemmer        stemmer
	normalizer     normalizer

	forms formCache
	terms termSet

	out output // of the Scan in progress
	run plainRun
}

// output is what a scan has produced so far.
type output struct {
	tokens    []Token
	oversized int
	gap       gap // since the last token
}

// New returns an analyzer for stored settings, which drops terms longer than
// maxTermBytes. It is cheap: tables grow, and dictionaries load, on demand.
func New(settings schema.Analyzer, maxTermBytes int) (*Analyzer, error) {
	if settings.Version != Version && settings.Version != VersionWithText {
		return nil, fmt.Errorf("unknown analyzer version %d: this build knows version %d; "+
			"use a build at least as new as the one that created the corpus", settings.Version, VersionWithText)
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
		whitespaceOnly: settings.Tokenizer == schema.TokenizerWhitespace,
		japanese:       settings.Language == languageJapanese,
		stem:           settings.Stem,
		stripHTML:      settings.StripHTML,
		maxTermBytes:   maxTermBytes,
		stopWords:      make(map[string]bool, len(settings.StopWords)),
		stemmer:        stemmers[settings.Language],
		normalizer:     newNormalizer(settings.Language),
		forms:          newFormCache(),
		terms:          newTermSet(),
	}
	for _, word := range settings.StopWords {
		a.stopWords[word] = true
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
	a.out = output{tokens: dst}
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
	}
}

func (a *Analyzer) cacheBytes() int {
	return a.forms.bytes() + a.terms.bytes()
}

// Terms returns the terms of text's visible content in order, and never nil.
// Like Scan, it adds to the cache.
func (a *Analyzer) Terms(text string) []string {
	tokens, _ := a.Scan(nil, []byte(text))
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
	e.term = a.termOf(a.forms.list.at(e.form))
	a.forms.put(key, e)
	return e
}

// termOf returns the id of a form's term, or termStopped or termOversized.
func (a *Analyzer) termOf(form string) uint32 {
	if a.whitespaceOnly {
		return a.terms.intern(form)
	}
	if a.japanese {
		if written, base, inflected := strings.Cut(form, baseFormSeparator); inflected {
			if a.stopWords[a.normalizer.fold(written)] {
				return termStopped
			}
			form = base
		}
	}
	term := a.normalizer.fold(form)
	if a.stopWords[term] {
		return termStopped
	}
	if a.stem && !isURL(term) {
		if rest, elided := a.stemmer.cutElision(term); elided {
			if a.stopWords[rest] {
				return termStopped
			}
			term = rest
		}
		term = a.stemmer.stem(term)
	}
	if len(term) > a.maxTermBytes {
		return termOversized
	}
	return a.terms.intern(term)
}
