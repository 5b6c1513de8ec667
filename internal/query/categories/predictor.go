package categories

import (
	"encoding/json"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// Predictor classifies by one snapshot's counts and a model that is no newer. It is safe for concurrent use.
type Predictor struct {
	Source
	// Model is nil if the counts decide alone.
	Model *Model

	counts     *classify.Counts
	classifier *classify.Classifier
	// hidden terms are no keywords.
	hidden map[uint32]bool
}

// New returns the predictor for a snapshot with its categories. It keeps what
// it can of last, which may be nil: a commit that changes no labelled document costs nothing.
func New(source Source, model *Model, last *Predictor) *Predictor {
	return newBefore(source.Tally.NextRow, source, model, last)
}

// newBefore is [New], but heeds only the corrections before a row.
func newBefore(row uint64, source Source, model *Model, last *Predictor) *Predictor {
	p := &Predictor{Source: source, Model: model}
	if last == nil || !sameTable(last.Categories, source.Categories) {
		p.counts = classify.NewCounts(source.Categories)
	} else if p.counts = last.counts; last.Model == model {
		p.classifier = last.classifier
		return p
	}
	if model == nil {
		p.classifier = classify.New(p.counts, nil, nil)
	} else {
		p.classifier = classify.New(p.counts, &model.fit, model.rowsIn(source.Terms)).WithCorrections(model.corrections(source, row))
	}
	return p
}

// hiding returns the predictor whose keywords leave out the words that the corpus hides.
func (p *Predictor) hiding(c *query.Corpus) (*Predictor, error) {
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	hiding := *p
	hiding.hidden = query.Excluded(p.Terms, analyzer, c.Hidden(nil))
	return &hiding, nil
}

func sameTable(a, b counts.Categories) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

func (p *Predictor) modelAsOf() uint64 {
	if p.Model == nil || len(p.Model.fit.Labels) == 0 {
		return 0
	}
	return p.Model.asOf
}

func verdictOf(a classify.Answer) schema.Verdict {
	return schema.Verdict{Predicted: a.Predicted, Confidence: a.Confidence, Reason: string(a.Reason), Message: a.Reason.Message()}
}

// auto classifies by the default method. unread is the error of [reader.stored], and minConfidence must be valid.
func (p *Predictor) auto(text classify.Text, unread error, minConfidence float64) schema.Verdict {
	a, _ := p.classifier.Classify(text, classify.Options{Top: 1, MinConfidence: minConfidence}) // Only invalid options fail.
	if unread != nil && a.Reason != classify.LowConfidence {
		a.Reason = classify.NoText
	}
	return verdictOf(a)
}

// describe returns a stored document's prediction, less the verdict.
func (p *Predictor) describe(document *counts.Document, text []bag.Posting, keywords int) schema.Prediction {
	prediction := schema.Prediction{ID: document.ID, Seq: document.Seq, Preview: document.Preview, Labels: document.Labels}
	if document.Meta != "" {
		prediction.Meta = json.RawMessage(document.Meta)
	}
	// The keywords are the best terms by Aizawa's Eq. 19.
	if len(p.hidden) > 0 {
		text = slices.DeleteFunc(slices.Clone(text), func(posting bag.Posting) bool { return p.hidden[posting.Term] })
	}
	terms, scores := p.Terms, make([]float64, len(text))
	for i, posting := range text {
		count := uint64(posting.Count)
		scores[i] = float64(count) * aizawa.CellInformation(count, terms.Sums(posting.Term).Frequency, uint64(document.Tokens), p.Tally.Tokens)
	}
	for _, i := range topk.Of(scores, keywords, func(i int) string { return terms.Name(text[i].Term).Term }) {
		prediction.Keywords = append(prediction.Keywords, terms.Name(text[i].Term).Display)
	}
	return prediction
}

const stringBytes = 16

// Stored predicts those of the chosen documents that a query asks for, oldest first.
func (p *Predictor) Stored(chosen *counts.Documents, q schema.PredictQuery, keywords int) ([]schema.Prediction, error) {
	if err := (classify.Options{MinConfidence: q.MinConfidence}).Validate(); err != nil {
		return nil, badRequest(err)
	}
	var (
		predictions []schema.Prediction
		r           = p.reader()
		found       bool
		labels      int // that were predicted
	)
	for ref := range chosen.All() {
		if q.ID != nil && ref.ID() != string(*q.ID) {
			continue
		}
		found = true
		if document := ref.Document(); !q.Unlabelled || len(document.Labels) == 0 {
			text, unread := r.stored(ref, p.Model)
			prediction := p.describe(&document, text.Postings, keywords)
			prediction.Verdict, prediction.ModelAsOf = p.auto(text, unread, q.MinConfidence), p.modelAsOf()
			predictions = append(predictions, prediction)
			if labels += max(0, len(prediction.Predicted)-1); labels > query.MostBytes/stringBytes {
				return nil, query.TooLarge("the documents get very many labels each, so choose fewer with a filter")
			}
		}
	}
	if q.ID != nil && !found {
		return nil, query.NoDocument(string(*q.ID))
	}
	return predictions, nil
}

func badRequest(err error) error { return schema.Errorf(schema.CodeBadRequest, "%.300s", err) }
