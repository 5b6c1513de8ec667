package schema

import "time"

// The stages, as [Worker] and [Lag] name them.
const (
	StageIngest    = "ingest"
	StageAggregate = "aggregate"
	StageScore     = "score"
)

// Status is the reply on query.status. It never waits for the counts to catch up.
type Status struct {
	Header
	// Confirmed is the sequence of the last message that the broker has confirmed.
	Confirmed uint64        `json:"confirmed"`
	Workers   []Worker      `json:"workers"`
	Lag       []Lag         `json:"lag"`
	Models    []ModelStatus `json:"models"`
	Storage   StorageStatus `json:"storage"`
	// Monitors is left out if the corpus has none.
	Monitors *MonitorsStatus `json:"monitors,omitzero"`
	// Sources are the news feeds that are followed into the corpus.
	Sources []SourceStatus `json:"sources,omitempty"`
}

// SourceStatus is how the polls of a followed feed are going.
type SourceStatus struct {
	// URL has no password, nor the value of a parameter such as api_key.
	URL string `json:"url"`
	// LastSuccess is absent if there has been none.
	LastSuccess time.Time `json:"last_success,omitzero"`
	// NextPoll is in the past if nothing follows the feed now.
	NextPoll time.Time `json:"next_poll"`
	// Failures counts the failed polls in a row, and Error is the reason for the last.
	Failures int    `json:"failures,omitzero"`
	Error    string `json:"error,omitzero"`
}

// Worker is one stage in one process. It is listed for a few seconds after it dies.
type Worker struct {
	Stage   string    `json:"stage"`
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Standby marks an aggregator or a scorer that leaves this corpus to others.
	Standby bool `json:"standby"`
	// Copies is the least number of scorers that a scorer wants each corpus to be held by. One that gives none holds every corpus.
	Copies int `json:"copies,omitzero"`
}

// Lag is how far a stage is behind its input.
type Lag struct {
	Stage    string `json:"stage"`
	Messages uint64 `json:"messages"`
	// Seconds is how long the oldest of those messages has waited for the stage, by the broker's clock.
	Seconds float64 `json:"seconds"`
}

// ModelStatus describes the latest fit of one kind.
type ModelStatus struct {
	Kind       string    `json:"kind"`
	ModelAsOf  uint64    `json:"model_as_of"`
	Fitted     time.Time `json:"fitted"`
	AgeSeconds float64   `json:"age_seconds"`
}

// StorageStatus is what one replica of a corpus takes on the broker's disk.
type StorageStatus struct {
	Storage
	// WaitingBytes is the part of MaxBytes that is in use.
	WaitingBytes uint64 `json:"waiting_bytes"`
	CountsBytes  uint64 `json:"counts_bytes"`
	// TextBytes is the compressed text.
	TextBytes   uint64 `json:"text_bytes"`
	ModelsBytes uint64 `json:"models_bytes"`
	// ResultsBytes covers scores, predictions, alerts and rejected lines.
	ResultsBytes uint64 `json:"results_bytes"`
}

// Verification is the reply on query.verify.
type Verification struct {
	Header
	// OK is true if there are no problems.
	OK bool `json:"ok"`
	// Objects is the number of stored objects that were read. The other counts are those of the recount.
	Objects   int    `json:"objects"`
	Documents uint64 `json:"documents"`
	Terms     uint64 `json:"terms"`
	Tokens    uint64 `json:"tokens"`
	// Problems names each damaged object, or else the first few counts that differ.
	Problems []string `json:"problems"`
}
