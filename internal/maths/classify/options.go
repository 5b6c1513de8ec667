package classify

import (
	"fmt"
	"slices"
)

// Method names a way of scoring categories.
type Method string

// The methods. The first four are the paper's, and take a [Smoothing].
const (
	FQSigma  Method = "fq-sigma"
	FQPi     Method = "fq-pi"
	NBayes   Method = "n-bayes"
	TFIDFCos Method = "tfidf-cos"
	Born     Method = "born"
	SVM      Method = "svm"
	Auto     Method = "auto"
)

// Methods lists every method, the paper's first.
func Methods() []Method { return []Method{FQSigma, FQPi, NBayes, TFIDFCos, Born, SVM, Auto} }

// Smoothed reports whether the method's scores depend on a [Smoothing].
func (m Method) Smoothed() bool { return m == FQSigma || m == FQPi || m == NBayes || m == TFIDFCos }

// Fitted reports whether the method uses a [Model] when there is one.
func (m Method) Fitted() bool { return m == SVM || m == Auto || m == "" }

// Smoothing names one of the paper's probability models (Eq. 26 to 28).
type Smoothing string

// The smoothings.
const (
	Freq    Smoothing = "freq"
	Laplace Smoothing = "laplace"
	Mixture Smoothing = "mixture"
)

// Smoothings lists every smoothing, in the paper's order.
func Smoothings() []Smoothing { return []Smoothing{Freq, Laplace, Mixture} }

// Options says how to classify. The zero value is [Auto] with every score.
type Options struct {
	// Method is [Auto] if empty.
	Method Method
	// Smoothing is [Mixture] if empty.
	Smoothing Smoothing
	// MixtureWeight is r of Eq. 28. If nil, it is [Counts.MixtureWeight].
	MixtureWeight *float64
	// Top limits the scores listed, but not the labels predicted. 0 means all.
	Top int
	// MinConfidence is the least confidence at which labels are predicted.
	MinConfidence float64
	// Explain is how many terms of evidence to give. 0 means none.
	Explain int
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Method != "" && !slices.Contains(Methods(), o.Method):
		return fmt.Errorf("unknown method %q: use one of %v", o.Method, Methods())
	case o.Smoothing != "" && !slices.Contains(Smoothings(), o.Smoothing):
		return fmt.Errorf("unknown smoothing %q: use one of %v", o.Smoothing, Smoothings())
	case o.MixtureWeight != nil && !inUnitRange(*o.MixtureWeight):
		return fmt.Errorf("the mixture weight is %g: give one from 0 to 1", *o.MixtureWeight)
	case !inUnitRange(o.MinConfidence):
		return fmt.Errorf("the minimum confidence is %g: give one from 0 to 1", o.MinConfidence)
	case o.Top < 0:
		return fmt.Errorf("cannot list %d scores: give a positive number, or 0 for all", o.Top)
	case o.Explain < 0:
		return fmt.Errorf("cannot explain with %d terms: give a positive number, or 0 for none", o.Explain)
	}
	return nil
}

func inUnitRange(x float64) bool { return x >= 0 && x <= 1 }
