package classify

import (
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// Classifier answers for one snapshot. It is safe for concurrent use.
type Classifier struct {
	counts *Counts
	model  *Model
	bound  func() *boundModel
}

// New joins live counts to a model, which may be older than they are, or nil.
//
// rowOf returns the place in the model's Terms of a term of the counts, or [bag.NoTerm].
// New costs nothing: the work is done by the first text that needs it.
func New(counts *Counts, model *Model, rowOf func(term uint32) uint32) *Classifier {
	return &Classifier{
		counts: counts,
		model:  model,
		bound:  sync.OnceValue(func() *boundModel { return bind(counts, model, rowOf) }),
	}
}

// verdict is what a method makes of a text, with categories as indices.
type verdict struct {
	scores []float64
	// others holds the categories to predict after the best one, in order.
	others     []int
	confidence float64
	reason     Reason
	// weight returns what a term adds to a category's score.
	weight func(p bag.Posting, category int) float64
	// aided, if set, visits what each feature of the aids adds to a category's score.
	aided func(category int, visit func(aid int, u use, weight float64))
	// recognized says that an aid knows a word of the text.
	recognized bool
}

// reading is a text, and those of its postings whose terms some labelled document has.
type reading struct {
	Text
	known []bag.Posting
}

func (c *Counts) read(text Text) reading { return reading{text, c.born().known(text.Postings)} }

// Classify scores a text. It fails only if [Options.Validate] does.
func (c *Classifier) Classify(whole Text, o Options) (Answer, error) {
	if err := o.Validate(); err != nil {
		return Answer{}, err
	}
	categories := c.counts.categories
	if len(categories) == 0 {
		return Answer{Reason: NoLabels}, nil
	}
	text := c.counts.read(whole)
	v := c.judge(text, o)

	answer := Answer{Confidence: v.confidence, Reason: v.reason}
	order := topk.Of(v.scores, o.Top, nil)
	answer.Scores = make([]Score, len(order))
	for i, category := range order {
		answer.Scores[i] = Score{Label: categories[category].Label, Score: v.scores[category]}
	}
	if v.reason == ZeroProbability {
		if len(text.known) == 0 {
			answer.Reason = NoKnownTerms // no smoothing would help
		}
		return answer, nil
	}
	if o.Explain > 0 {
		answer.Explanation = c.explain(text, v, o.Explain)
	}
	switch {
	case v.confidence < o.MinConfidence:
		answer.Reason = LowConfidence
		return answer, nil
	case len(text.known) == 0 && !v.recognized:
		answer.Reason = NoKnownTerms
	case len(categories) == 1:
		answer.Reason = OneCategory
	}
	answer.Predicted = []string{categories[order[0]].Label}
	for _, category := range v.others {
		answer.Predicted = append(answer.Predicted, categories[category].Label)
	}
	return answer, nil
}

func (c *Classifier) judge(whole reading, o Options) verdict {
	text := whole.known
	switch o.Method {
	case FQSigma:
		return c.counts.joint(o).fqSigma(text)
	case FQPi:
		return c.counts.joint(o).fqPi(text)
	case NBayes:
		return c.counts.joint(o).nBayes(text)
	case TFIDFCos:
		return c.counts.joint(o).tfidfCos(text)
	case Born:
		born := c.counts.born()
		v := born.judge(born.scores(text), nil)
		v.confidence = born.confidence(v.scores, best(v.scores), len(text))
		return v
	}
	switch {
	case c.model != nil && c.model.TooLarge:
		return c.counts.judgeTooLarge(text, &c.model.Constants)
	case c.model == nil || !c.bound().usable:
		return c.counts.judgeUnfitted(text, NotFitted)
	case o.Method == SVM:
		return c.bound().judgeSVM(text)
	}
	return c.bound().judgeAuto(whole)
}

// best returns the first category with the top score.
func best[T float32 | float64](scores []T) int {
	top := 0
	for c, s := range scores {
		if s > scores[top] {
			top = c
		}
	}
	return top
}
