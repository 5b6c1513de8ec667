package classify

import "context"

// teacher fits an [Aid] to a corpus whose counts have not been weighed yet.
type teacher interface {
	// fit learns from some of the corpus's rows.
	fit(ctx context.Context, rows []int) (Aid, error)
	// uses returns the features of a row.
	uses(row int) ([]use, error)
}

// The aids, as indices of [Constants.Shares].
const (
	wordingAid = iota
	latentAid
	// Aids is how many there are.
	Aids
)

// offered reports which aids a fit has the means to learn.
func (o FitOptions) offered(c *corpus) (aids [Aids]bool) {
	aids[wordingAid] = o.Words != nil && len(c.labels) > 1 && c.hasShortTexts()
	aids[latentAid] = o.Unlabelled != nil && len(c.labels) > 1
	return aids
}

// teachers returns those of the wanted aids. The others are nil.
func (o FitOptions) teachers(ctx context.Context, c *corpus, wanted [Aids]bool) (teachers [Aids]teacher, err error) {
	if wanted[wordingAid] {
		teachers[wordingAid], err = newWordingTeacher(c, o)
	}
	if wanted[latentAid] && err == nil {
		teachers[latentAid], err = newLatentTeacher(ctx, c, o)
	}
	return teachers, err
}

// heldOutMargins returns the margins that an aid gives to some rows, having learnt from others.
func heldOutMargins(ctx context.Context, t teacher, training, testing []int) ([][]float32, error) {
	aid, err := t.fit(ctx, training)
	if err != nil {
		return nil, err
	}
	margins := make([][]float32, len(testing))
	for i, row := range testing {
		uses, err := t.uses(row)
		if err != nil {
			return nil, err
		}
		margins[i] = aid.margins(aid.vector(uses))
	}
	return margins, nil
}

// mix returns the weights of the terms' machine and of each aid, which sum to 1. Each aid
// takes its share of what the mixture was before it. One that cannot judge a text has none.
func mix(shares [Aids]float64) (terms float64, aids [Aids]float64) {
	terms = 1
	for a := Aids - 1; a >= 0; a-- {
		aids[a] = terms * shares[a]
		terms -= aids[a]
	}
	return terms, aids
}
