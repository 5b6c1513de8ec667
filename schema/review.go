package schema

// ReviewQuery is the request on query.review-next and query.review-suspect. Top is the number of documents.
type ReviewQuery struct {
	List
	Filter
	// Fresh refits the model first, if it is out of date.
	Fresh bool `json:"fresh,omitzero"`
}

// ReviewNext is the reply on query.review-next: the unlabelled documents whose labels would teach most, best first.
type ReviewNext struct {
	Header
	// ModelAsOf is the as_of of the fitted model, and is left out if counts alone decided.
	ModelAsOf uint64      `json:"model_as_of,omitzero"`
	Documents []Uncertain `json:"documents"`
}

// Uncertain is an unlabelled document, and the classifier's guess at it.
type Uncertain struct {
	ID         string   `json:"id"`
	Preview    string   `json:"preview"`
	Predicted  []string `json:"predicted"`
	Confidence float64  `json:"confidence"`
}

// ReviewSuspect is the reply on query.review-suspect: the labelled documents that are likeliest to be wrong, likeliest first.
type ReviewSuspect struct {
	Header
	// ModelAsOf is the as_of of the counts that were judged. Labels that were given since are not listed.
	ModelAsOf uint64    `json:"model_as_of,omitzero"`
	Documents []Suspect `json:"documents"`
}

// Suspect is a labelled document, and what a model that did not learn from it makes of it.
type Suspect struct {
	ID        string   `json:"id"`
	Preview   string   `json:"preview"`
	Labels    []string `json:"labels"`
	Predicted []string `json:"predicted"`
	// Score is how far the best other category leads the worst of the document's own. It is negative if they all lead.
	Score float64 `json:"score"`
}
