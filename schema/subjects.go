package schema

import (
	"regexp"
)

// Subjects under fq.<corpus>. that producers and subscribers use.
const (
	// SubjectDocs takes documents, one JSON object a line.
	SubjectDocs = "docs"
	// SubjectRejected carries a [Rejection] for each refused line.
	SubjectRejected = "rejected"
	// SubjectPredictions carries a prediction for each document that reaches a running service.
	SubjectPredictions = "predictions"
	// SubjectAlerts carries an event when a term starts to trend.
	SubjectAlerts = "alerts"
	// SubjectStories carries an event when a story breaks, and when one that has is merged into another.
	SubjectStories = "stories"
	// SubjectMonitors carries the events of a corpus's monitors.
	SubjectMonitors = "monitors"
	// SubjectScores is followed by a job's name, and carries its results as they change.
	SubjectScores = "scores"
	// SubjectLatest is followed by a job's name, and stores its last result.
	SubjectLatest = "latest"
	// SubjectQuery is followed by a command's name, and answers requests.
	SubjectQuery = "query"
)

// Subject returns the full name of a subject of a corpus:
// Subject("news", SubjectScores, JobTerms) is "fq.news.scores.terms".
func Subject(corpus string, parts ...string) string {
	subject := "fq." + corpus
	for _, part := range parts {
		subject += "." + part
	}
	return subject
}

var corpusName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// CheckCorpusName refuses a name that is not safe in a subject, a stream name and a path.
func CheckCorpusName(name string) error {
	if corpusName.MatchString(name) {
		return nil
	}
	return Errorf(CodeBadRequest, "%.80q is not a corpus name: use 1 to 64 ASCII letters, digits, - and _, beginning with a letter or digit",
		name)
}
