package schema

import (
	"encoding/json"

	"github.com/apache/arrow/go/v15/arrow"
)

// JobClassifier is the job that refits "auto" and "svm". It has no subject, and no size.
const JobClassifier = "classifier"

// ClassifyQuery is the request on query.classify. It has either Text or
// Documents. Top is the number of scores for each.
type ClassifyQuery struct {
	List
	Text *string `json:"text,omitzero"`
	// Documents are objects as on the docs subject. They are not stored.
	Documents []json.RawMessage `json:"documents,omitzero"`
	// Method is "auto" (the default), "svm", "born", "fq-sigma", "fq-pi", "n-bayes" or "tfidf-cos".
	Method string `json:"method,omitzero"`
	// Smoothing, for the last four methods, is "mixture" (the default), "laplace" or "freq".
	Smoothing string `json:"smoothing,omitzero"`
	// MixtureWeight is r of Aizawa's Eq. 28. Left out, it is chosen from the counts.
	MixtureWeight *float64 `json:"mixture_weight,omitzero"`
	// MinConfidence is the least confidence at which a label is predicted.
	MinConfidence float64 `json:"min_confidence,omitzero"`
	Explain       bool    `json:"explain,omitzero"`
	// Fresh refits the model first, if the labelled documents have changed.
	Fresh bool `json:"fresh,omitzero"`
}

// Verdict is what a classifier decided about one document.
type Verdict struct {
	// Predicted has the best label first. If it is empty, Reason says why.
	Predicted []string `json:"predicted"`
	// Confidence, under "auto", estimates the chance that Predicted is exactly right.
	Confidence float64 `json:"confidence"`
	// Reason is a code for why there is no label, or for a caveat. Message says it in words.
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

// Classification is the answer for one text.
type Classification struct {
	ID   string          `json:"id"`
	Meta json.RawMessage `json:"meta,omitzero"`
	Verdict
	// Scores has the best category first.
	Scores      []LabelScore `json:"scores"`
	Explanation *Explanation `json:"explanation,omitzero"`
}

// LabelScore is a category's score, on the scale of the method.
type LabelScore struct {
	Label string  `json:"label"`
	Score float64 `json:"score"`
}

// Explanation lists the terms that most parted the best category from the second.
type Explanation struct {
	Label string `json:"label"`
	// Rival is the second category, and is left out if there is only one.
	Rival *string `json:"rival,omitzero"`
	// Terms begins with the term that most favours Label.
	Terms []Evidence `json:"terms"`
}

// Evidence is what one term of a text, a stop word or a pair of words added to the scores of two categories.
type Evidence struct {
	Term        string  `json:"term"`
	Display     string  `json:"display"`
	Count       uint32  `json:"count"`
	Weight      float64 `json:"weight"`
	RivalWeight float64 `json:"rival_weight"`
}

// Classifications is the reply on query.classify. It has the fields of one
// [Classification] if the request had a text, and otherwise Results.
type Classifications struct {
	Header
	// ModelAsOf is the as_of of the fitted model, and is left out if counts alone decided.
	ModelAsOf uint64 `json:"model_as_of,omitzero"`
	// MixtureWeight is the r that was used, under "mixture".
	MixtureWeight *float64 `json:"mixture_weight,omitzero"`
	*Classification
	Results []Classification `json:"results,omitzero"`
}

// Prediction is the message on the predictions subject.
type Prediction struct {
	Header
	// ModelAsOf is the as_of of the fitted model, and is left out if counts alone decided.
	ModelAsOf uint64 `json:"model_as_of,omitzero"`
	ID        string `json:"id"`
	// Seq is the stream sequence of the message that last wrote the document.
	Seq     uint64          `json:"seq"`
	Meta    json.RawMessage `json:"meta,omitzero"`
	Preview string          `json:"preview"`
	// Keywords are the display forms of the document's best terms.
	Keywords []string `json:"keywords"`
	// Keyphrases are left out if the corpus keeps no text, or has turned that job off.
	Keyphrases []Keyphrase `json:"keyphrases,omitzero"`
	// Theme and Story are left out if the document has none.
	Theme uint64 `json:"theme,omitzero"`
	Story uint64 `json:"story,omitzero"`
	// Labels are the document's own.
	Labels []string `json:"labels"`
	Verdict
}

// PredictQuery is the request on query.predict, which classifies stored documents by "auto".
type PredictQuery struct {
	Query
	Filter
	// ID, Tag and Unlabelled each narrow the filter's choice, which is otherwise every document.
	ID            *Name   `json:"id,omitzero"`
	Tag           string  `json:"tag,omitzero"`
	Unlabelled    bool    `json:"unlabelled,omitzero"`
	MinConfidence float64 `json:"min_confidence,omitzero"`
	Fresh         bool    `json:"fresh,omitzero"`
}

// Predictions is the reply on query.predict, and on query.predictions, which
// lists the last messages of that subject. The newest comes last.
type Predictions struct {
	Header
	Predictions []Prediction `json:"predictions"`
}

// RunningAccuracy is the share of labelled documents that got exactly their own
// labels, each from a classifier that had not yet learnt from it.
type RunningAccuracy struct {
	// AsOf is how far the documents have been scored.
	AsOf uint64 `json:"as_of"`
	// Accuracy is over the most recent Documents, which are at most 1,000.
	Accuracy  float64 `json:"accuracy"`
	Documents int     `json:"documents"`
	// OverallAccuracy is over all OverallDocuments that were ever scored.
	OverallAccuracy  float64 `json:"overall_accuracy"`
	OverallDocuments uint64  `json:"overall_documents"`
	// BestLabelAccuracy and OverallBestLabelAccuracy ask only that the first predicted
	// label be one of the document's own. They are higher where documents have several.
	BestLabelAccuracy        float64 `json:"best_label_accuracy"`
	OverallBestLabelAccuracy float64 `json:"overall_best_label_accuracy"`
	// Replayed says that no service saw the documents arrive, so counts alone scored them afterwards.
	Replayed bool `json:"replayed,omitzero"`
}

// CategoryModel describes the latest fit of "auto" and "svm".
type CategoryModel struct {
	AsOf uint64 `json:"model_as_of"`
	// Documents counts the labelled documents at that time.
	Documents uint64 `json:"documents"`
	// Stale says that the labelled documents have changed since.
	Stale bool `json:"stale"`
	// Sample is how many of them were fitted, if that was not all.
	Sample int `json:"sample,omitzero"`
	// Reason is "sampled", "too-large" or "pruned" past the limits of size. Message says it in words.
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

var classifierTables = map[string][]arrow.Field{
	"classifier.fit": {
		{Name: "as_of", Type: uint64Type},
		{Name: "documents", Type: uint64Type},
		{Name: "next_row", Type: uint64Type},
		{Name: "too_large", Type: uint8Type},
		{Name: "multi_label", Type: uint8Type},
		{Name: "plain_pruned", Type: uint8Type},
		{Name: "weighted_pruned", Type: uint8Type},
		{Name: "cost", Type: arrow.PrimitiveTypes.Float64},
		{Name: "blend", Type: arrow.PrimitiveTypes.Float64},
		{Name: "threshold", Type: arrow.PrimitiveTypes.Float64},
		{Name: "threshold_slope", Type: arrow.PrimitiveTypes.Float64},
		{Name: "held_out", Type: uint64Type},
		{Name: "changes", Type: uint64Type},
		{Name: "labels_given", Type: uint64Type},
		{Name: "unlabelled", Type: uint64Type},
		{Name: "wording_share", Type: arrow.PrimitiveTypes.Float64},
		{Name: "latent_share", Type: arrow.PrimitiveTypes.Float64},
		{Name: "wording_offered", Type: arrow.PrimitiveTypes.Uint8},
		{Name: "latent_offered", Type: arrow.PrimitiveTypes.Uint8},
	},
	"classifier.calibration": {{Name: "coefficient", Type: arrow.PrimitiveTypes.Float64}},
	"classifier.labels":      {{Name: "label", Type: stringType}},
	"classifier.terms":       {{Name: "term", Type: stringType}},
	"classifier.keys":        {{Name: "key", Type: uint64Type}},
	"classifier.integers":    {{Name: "value", Type: uint32Type}},
	"classifier.floats":      {{Name: "value", Type: arrow.PrimitiveTypes.Float32}},
}
