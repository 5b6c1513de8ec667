package schema

// Fit says which model an answer came from.
type Fit struct {
	// ModelAsOf is the as_of of the counts that were fitted, and 0 if no model was used.
	ModelAsOf uint64 `json:"model_as_of"`
	// Reason says why the answer is empty, or is less than was asked for.
	Reason string `json:"reason,omitzero"`
	// Sample is how many documents were fitted, if the corpus was too large for all of them to be.
	Sample int `json:"sample,omitzero"`
}

// DimensionsQuery is the request on query.dimensions.
type DimensionsQuery struct {
	Query
	MatrixChoice
	// Fresh measures again first, if the last measurement is out of date.
	Fresh bool `json:"fresh,omitzero"`
	// Estimate estimates the spectrum even where all of it could be computed.
	Estimate bool `json:"estimate,omitzero"`
}

// Dimensions is the reply on query.dimensions, and the message on scores.dimensions.
type Dimensions struct {
	Header
	Fit
	Matrix
	// PL, AMDL and PA are the dimensions by profile likelihood, by description length and by parallel analysis.
	PL   int `json:"pl"`
	AMDL int `json:"amdl"`
	PA   int `json:"pa"`
	// Estimated says that the spectrum was estimated rather than computed.
	Estimated bool `json:"estimated"`
	// Documents and Terms are the matrix's shape.
	Documents int `json:"documents"`
	Terms     int `json:"terms"`
	// Scree samples the spectrum: densely at its head, and at each rule's cut.
	Scree []ScreePoint `json:"scree"`
}

// ScreePoint is the singular value of one dimension, counted from 1.
type ScreePoint struct {
	Dimension int     `json:"dimension"`
	Value     float64 `json:"value"`
	// Null is that of a matrix with the same entries in random cells.
	Null float64 `json:"null"`
}

// TopicsQuery is the request on query.topics. Top is the number of terms for each topic.
type TopicsQuery struct {
	List
	ModelChoice
	// Topics lists only that many of the strongest topics; 0 lists all.
	Topics int `json:"topics,omitzero"`
	// Examples is the number of typical documents at each end of a topic, and 2 if left out.
	Examples     *int     `json:"examples,omitzero"`
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Topics is the reply on query.topics, and the message on scores.topics.
type Topics struct {
	Header
	Fit
	Matrix
	Rank int `json:"rank"`
	// Rule chose the rank, and is empty if the rank was given.
	Rule string `json:"rule,omitzero"`
	// Estimated says that the rule read an estimated spectrum.
	Estimated bool `json:"estimated"`
	// Capped says that max_rank decided the rank, and not the rule.
	Capped         bool      `json:"capped"`
	SingularValues []float64 `json:"singular_values"`
	// Topics are in order of singular value.
	Topics []Topic `json:"topics"`
}

// Topic is one dimension. It has two ends, which the signs of its loadings and scores tell apart.
type Topic struct {
	// ID and the signs survive a refit of the corpus's own model.
	ID            uint32  `json:"id"`
	SingularValue float64 `json:"singular_value"`
	// Terms come from both ends, the largest loading in size first.
	Terms []Loading `json:"terms"`
	// Documents are typical of the positive end, and then of the negative one. A score is a cosine.
	Documents []Hit `json:"documents"`
}

// Loading is a term's part in a topic.
type Loading struct {
	Term    string  `json:"term"`
	Display string  `json:"display"`
	Loading float64 `json:"loading"`
}

// MapQuery is the request on query.map.
type MapQuery struct {
	Query
	Filter
	// Sample is the most documents to place: 1,000 if left out, and at most 10,000.
	Sample int `json:"sample,omitzero"`
	// X and Y are the axes' dimensions, counted from 1. Left out they are 2 and 3,
	// since the first is mostly what all documents share.
	X     int  `json:"x,omitzero"`
	Y     int  `json:"y,omitzero"`
	Fresh bool `json:"fresh,omitzero"`
}

// Map is the reply on query.map: a sample of documents on two dimensions of the corpus's model.
type Map struct {
	Header
	Fit
	Rank int `json:"rank"`
	// Axes holds the topics of x and of y, or nothing if the model has under two dimensions.
	Axes []Topic `json:"axes"`
	// Points are chosen by their ids, so most stay in the sample from one answer to the next.
	Points []Point `json:"points"`
}

// Point is a document on a map. X and Y are between -1 and 1.
type Point struct {
	ID      string   `json:"id"`
	X       float64  `json:"x"`
	Y       float64  `json:"y"`
	Labels  []string `json:"labels"`
	Preview string   `json:"preview"`
	// Theme is left out if the document has none.
	Theme uint64 `json:"theme,omitzero"`
}
