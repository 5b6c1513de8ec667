package categories

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

// Source is what the classifier reads of a corpus.
type Source struct {
	// Snapshot has its categories.
	*counts.Snapshot
	// Texts returns a reader of the snapshot's texts, for one goroutine. It is nil if the corpus keeps none.
	Texts func() FindText
	// Words lends analyzers that keep stop words.
	Words *Analyzers
}

// FindText returns a document's text, which is empty if it was lost.
type FindText func(counts.Ref) (counts.Text, error)

// Analyzers is a pool, so that stems are remembered from one call to the next.
type Analyzers struct {
	New  func() (*analysis.Analyzer, error)
	idle sync.Pool
}

// with lends an analyzer. One that was in use during a panic may be broken, and is not lent again.
func (a *Analyzers) with(use func(*analysis.Analyzer)) (err error) {
	analyzer, pooled := a.idle.Get().(*analysis.Analyzer)
	if !pooled {
		if analyzer, err = a.New(); err != nil {
			return err
		}
	}
	use(analyzer)
	analyzer.Trim()
	a.idle.Put(analyzer)
	return nil
}

// sourceOf returns a snapshot's source, whose texts can be read while ctx lasts.
// A slow one serves one goroutine, and fetches every text at first use, before any can be retired.
func sourceOf(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, slow bool) Source {
	settings, kept := c.Settings(), query.State[state](c)
	kept.made.Do(func() {
		kept.words.New = func() (*analysis.Analyzer, error) {
			return analysis.NewWithStopWords(settings.Analyzer, settings.Limits.TermBytes)
		}
	})
	source := Source{Snapshot: snapshot, Words: &kept.words}
	if !settings.Counting.KeepText {
		return source
	}
	source.Texts = func() FindText {
		texts := c.Reader.Texts(snapshot)
		fetch := sync.OnceValue(func() error { return texts.FetchAll(ctx) })
		return func(ref counts.Ref) (counts.Text, error) {
			if slow && fetch() != nil {
				return counts.Text{}, fetch()
			}
			text, _, err := texts.Find(ctx, ref)
			return text, err
		}
	}
	if slow {
		source.Texts = sync.OnceValue(source.Texts)
	}
	return source
}

// reader turns documents into what a classifier reads. Each result is valid until the next. It serves one goroutine.
type reader struct {
	Source
	find FindText
	name func(term uint32) string

	postings []bag.Posting
	tokens   []analysis.Token
	words    []classify.Word
}

func (s Source) reader() *reader {
	r := &reader{Source: s, name: func(term uint32) string { return s.Terms.Name(term).Term }}
	if s.Texts != nil {
		r.find = s.Texts()
	}
	return r
}

// stored returns a document's text, with its words if the model, which may be nil, reads them.
// If those cannot be had, it returns the rest and the error.
func (r *reader) stored(ref counts.Ref, model *Model) (text classify.Text, err error) {
	r.postings = ref.Postings(r.postings[:0])
	text = classify.Text{Postings: r.postings, Name: r.name}
	if model.readsWords() && r.find != nil {
		text.Words, err = r.storedWords(ref)
	}
	return text, err
}

func (r *reader) storedWords(ref counts.Ref) ([]classify.Word, error) {
	text, err := r.find(ref)
	if err != nil {
		return nil, err
	}
	return r.wordsOf(text.Title, text.Body)
}

// wordsOf returns the first words of a title and a text.
func (r *reader) wordsOf(title, text []byte) ([]classify.Word, error) {
	const mostBytes = 16 * classify.MostWords
	r.tokens, r.words = r.tokens[:0], r.words[:0]
	err := r.Words.with(func(analyzer *analysis.Analyzer) {
		for _, part := range [][]byte{title, text} {
			part = analyzer.Visible(part)
			end := min(len(part), mostBytes)
			for end > 0 && end < len(part) && !utf8.RuneStart(part[end]) {
				end--
			}
			r.tokens, _ = analyzer.ScanVisible(r.tokens, part[:end])
		}
		for _, token := range r.tokens[:min(len(r.tokens), classify.MostWords)] {
			r.words = append(r.words, classify.Word{Stem: analyzer.Term(token.Term), Form: strings.ToLower(analyzer.Form(token.Form))})
		}
	})
	return r.words, err
}
