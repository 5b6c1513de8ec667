package categories

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// The limits of one request, which bound its reply.
const (
	MaxDocuments = 10_000
	MaxScores    = 1_000_000
)

const explainedTerms = 10

// Options returns how a query asks to classify, or what is wrong with that.
func Options(q schema.ClassifyQuery) (classify.Options, error) {
	top, err := query.Top(q.List)
	if err != nil {
		return classify.Options{}, err
	}
	o := classify.Options{
		Method: classify.Method(q.Method), Smoothing: classify.Smoothing(q.Smoothing), MixtureWeight: q.MixtureWeight,
		Top: top, MinConfidence: q.MinConfidence,
	}
	if q.Explain {
		o.Explain = explainedTerms
	}
	if err := o.Validate(); err != nil {
		return o, badRequest(err)
	}
	if o.MixtureWeight != nil && !UsesMixture(q) {
		return o, badRequest(errors.New("the mixture weight would change nothing: it needs mixture smoothing and fq-sigma, fq-pi, n-bayes or tfidf-cos"))
	}
	return o, nil
}

// UsesMixture reports whether a query's scores depend on the mixture weight.
func UsesMixture(q schema.ClassifyQuery) bool {
	return classify.Method(q.Method).Smoothed() && (q.Smoothing == "" || q.Smoothing == string(classify.Mixture))
}

// BatchSize returns how many documents one request may hold.
func BatchSize(top, categories int) int {
	if top == 0 || top > categories {
		top = categories
	}
	return min(MaxDocuments, max(1, MaxScores/max(1, top)))
}

// Classify answers a query about texts that are not stored.
func (p *Predictor) Classify(q schema.ClassifyQuery, analyzer *analysis.Analyzer, limits schema.Limits) (*schema.Classifications, error) {
	options, err := Options(q)
	if err != nil {
		return nil, err
	}
	switch limit := BatchSize(options.Top, len(p.Categories)); {
	case (q.Text == nil) == (q.Documents == nil):
		return nil, schema.Errorf(schema.CodeBadRequest, `give either "text" or "documents"`)
	case len(q.Documents) > limit:
		return nil, schema.Errorf(schema.CodeTooLarge, "the request has %d documents, and the limit at this top is %d: send them in parts", len(q.Documents), limit)
	}
	reply := new(schema.Classifications)
	if options.Method.Fitted() {
		reply.ModelAsOf = p.modelAsOf()
	}
	if reply.MixtureWeight = q.MixtureWeight; UsesMixture(q) && q.MixtureWeight == nil && len(p.Categories) > 0 {
		reply.MixtureWeight = new(p.counts.MixtureWeight())
	}
	if q.Smoothing != "" && !options.Method.Smoothed() {
		reply.Warning = "the smoothing changes nothing under " + cmp.Or(q.Method, string(classify.Auto)) + ": it is for the methods fq-sigma, fq-pi, n-bayes and tfidf-cos"
	}
	r := &reading{Predictor: p, options: options, analyzer: analyzer, reader: p.reader()}
	if q.Text != nil {
		result, err := r.classify(document.Line{Text: []byte(*q.Text)})
		reply.Classification = &result
		return reply, err
	}
	parser := document.NewParser(limits)
	reply.Results = make([]schema.Classification, len(q.Documents))
	for i, data := range q.Documents {
		line, err := parser.ParseText(data)
		if err != nil {
			return nil, schema.Errorf(schema.CodeBadRequest, "document %d: %v", i+1, err)
		}
		if reply.Results[i], err = r.classify(line); err != nil {
			return nil, err
		}
	}
	return reply, nil
}

// reading holds the buffers of one query.
type reading struct {
	*Predictor
	options  classify.Options
	analyzer *analysis.Analyzer
	reader   *reader

	tokens []analysis.Token
	ids    []uint32
	text   []bag.Posting
}

func (r *reading) classify(line document.Line) (result schema.Classification, err error) {
	text := classify.Text{Postings: r.postings(line), Name: r.reader.name}
	if r.Model.readsWords() && r.options.Method.Fitted() {
		if text.Words, err = r.reader.wordsOf(line.Title, line.Text); err != nil {
			return result, err
		}
	}
	a, _ := r.classifier.Classify(text, r.options) // Only invalid options fail.
	result = schema.Classification{ID: line.ID, Verdict: verdictOf(a), Scores: make([]schema.LabelScore, len(a.Scores))}
	if line.Meta != "" {
		result.Meta = json.RawMessage(line.Meta)
	}
	for i, score := range a.Scores {
		result.Scores[i] = schema.LabelScore(score)
	}
	if e := a.Explanation; e != nil {
		result.Explanation = &schema.Explanation{Label: e.Label}
		if len(r.Categories) > 1 {
			result.Explanation.Rival = &e.Rival
		}
		for _, evidence := range e.Terms {
			name := counts.Name{Term: strings.Clone(evidence.Words.Stem), Display: strings.Clone(evidence.Words.Form)}
			if evidence.Term != bag.NoTerm {
				name = r.Terms.Name(evidence.Term)
			}
			result.Explanation.Terms = append(result.Explanation.Terms, schema.Evidence{
				Term: name.Term, Display: name.Display, Count: evidence.Count, Weight: evidence.Weight, RivalWeight: evidence.RivalWeight,
			})
		}
	}
	return result, nil
}

// postings counts the terms of a text that the corpus has. They are valid until the next call.
func (r *reading) postings(line document.Line) []bag.Posting {
	r.tokens, _ = r.analyzer.Scan(r.tokens[:0], line.Title)
	r.tokens, _ = r.analyzer.Scan(r.tokens, line.Text)
	r.ids, r.text = r.ids[:0], r.text[:0]
	for _, token := range r.tokens {
		if id, known := r.Terms.ID(r.analyzer.Term(token.Term)); known {
			r.ids = append(r.ids, id)
		}
	}
	r.analyzer.Trim()
	slices.Sort(r.ids)
	for i, id := range r.ids {
		if i == 0 || id != r.ids[i-1] {
			r.text = append(r.text, bag.Posting{Term: id})
		}
		r.text[len(r.text)-1].Count++
	}
	return r.text
}
