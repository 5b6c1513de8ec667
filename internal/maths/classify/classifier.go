package classify

import (
	"cmp"
	"math"
	"slices"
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
// rowOf returns the place in the model's Terms of a term of the counts, or [NoTerm].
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
}

// Classify scores a text, whose postings have distinct terms in any order.
// Terms outside the counts are skipped. It fails only if [Options.Validate] does.
func (c *Classifier) Classify(text []bag.Posting, o Options) (Answer, error) {
	if err := o.Validate(); err != nil {
		return Answer{}, err
	}
	categories := c.counts.categories
	if len(categories) == 0 {
		return Answer{Reason: NoLabels}, nil
	}
	text = c.counts.born().known(text)
	v := c.judge(text, o)

	answer := Answer{Confidence: v.confidence, Reason: v.reason}
	order := topk.Of(v.scores, o.Top, nil)
	answer.Scores = make([]Score, len(order))
	for i, category := range order {
		answer.Scores[i] = Score{Label: categories[category].Label, Score: v.scores[category]}
	}
	if v.reason == ZeroProbability {
		if len(text) == 0 {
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
	case len(text) == 0:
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

func (c *Classifier) judge(text []bag.Posting, o Options) verdict {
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
	case len(text) == 0:
		return c.counts.judgeUnfitted(text, NoKnownTerms)
	}
	return c.bound().judgeAuto(text)
}

func (c *Classifier) explain(text []bag.Posting, v verdict, terms int) *Explanation {
	top := topk.Of(v.scores, 2, nil)
	e := &Explanation{Label: c.counts.categories[top[0]].Label, Terms: make([]Evidence, len(text))}
	for i, p := range text {
		e.Terms[i] = Evidence{Term: p.Term, Count: p.Count, Weight: v.weight(p, top[0])}
	}
	if len(top) > 1 {
		e.Rival = c.counts.categories[top[1]].Label
		for i, p := range text {
			e.Terms[i].RivalWeight = v.weight(p, top[1])
		}
	}
	lead := func(e Evidence) float64 { return e.Weight - e.RivalWeight }
	slices.SortFunc(e.Terms, func(a, b Evidence) int {
		return cmp.Or(cmp.Compare(math.Abs(lead(b)), math.Abs(lead(a))), cmp.Compare(a.Term, b.Term))
	})
	e.Terms = e.Terms[:min(terms, len(e.Terms))]
	slices.SortStableFunc(e.Terms, func(a, b Evidence) int { return cmp.Compare(lead(b), lead(a)) })
	return e
}

// best returns the first category with the top score.
func best(scores []float64) int {
	top := 0
	for c, s := range scores {
		if s > scores[top] {
			top = c
		}
	}
	return top
}
