package classify

// Answer is the result of classifying one text. Every number in it is finite.
type Answer struct {
	// Predicted holds the label with the top score, and under [Auto] any others
	// that pass the model's threshold, best first. If empty, Reason says why.
	Predicted []string
	// Confidence is in [0, 1]. Under [Auto] it estimates the chance that Predicted
	// is exactly right. Under other methods it orders answers, but is no probability.
	Confidence float64
	// Scores is sorted by score, then by label.
	Scores []Score
	// Reason says why there is no prediction, or qualifies it. It is usually empty.
	Reason Reason
	// Explanation is nil unless it was asked for and some category is possible.
	Explanation *Explanation
}

// Score is one category's score, on the method's own scale.
type Score struct {
	Label string
	Score float64
}

// Explanation says why the best category beat the second best.
type Explanation struct {
	// Label is the best category and Rival the second, or empty if there is only one.
	Label, Rival string
	// Terms holds the terms that moved the two furthest apart, in either
	// direction, sorted by Weight − RivalWeight with the largest first.
	Terms []Evidence
}

// Evidence is what one term of the text added to two categories' scores. A score
// is the sum of its terms' weights, plus a bias under [SVM] and [Auto]. Under
// [NBayes] and [FQPi] a weight is h·ln(P(w|c)/P(w)), a step in the log posterior.
type Evidence struct {
	// Term is [bag.NoTerm] for a stop word, a pair of words, or a word that is known only by its spelling. Words then has it.
	Term        uint32
	Words       Word
	Count       uint32
	Weight      float64
	RivalWeight float64
}

// Reason is a stable code for why an answer is missing, or needs a caveat.
type Reason string

// The reasons. The first three come with no prediction.
const (
	NoLabels        Reason = "no-labels"
	ZeroProbability Reason = "zero-probability"
	LowConfidence   Reason = "low-confidence"
	NoKnownTerms    Reason = "no-known-terms"
	OneCategory     Reason = "one-category"
	NotFitted       Reason = "not-fitted"
	TooLarge        Reason = "too-large"
	NewCategory     Reason = "new-category"
	Pruned          Reason = "pruned"
	Sampled         Reason = "sampled"
	NoText          Reason = "no-text"
)

var reasonMessages = map[Reason]string{
	NoLabels:        "no document has a label yet: feed some that do",
	ZeroProbability: "every category has probability zero: try laplace or mixture smoothing",
	LowConfidence:   "the confidence is below the minimum",
	NoKnownTerms:    "no word of the text occurs in a labelled document, so this is the best guess without them",
	OneCategory:     "there is only one category to choose from",
	NotFitted:       "answered from counts alone, because no model has been fitted yet",
	TooLarge:        "answered from counts alone, because there are too many categories to fit a model to",
	NewCategory:     "the category is newer than the model, so it was scored from counts",
	Pruned:          "the model keeps only its largest weights, because the corpus is large",
	Sampled:         "the model was fitted to a sample of the labelled documents, because the corpus is large",
	NoText:          "the document's text could not be read, so its stop words and word order were not seen",
}

// Message returns the reason in words, or "" for no reason.
func (r Reason) Message() string { return reasonMessages[r] }
