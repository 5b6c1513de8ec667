package schema

import (
	"encoding/json"
	"time"
)

// The values of [TrendSettings.Sensitivity]. A higher one alerts on less evidence.
const (
	SensitivityLow    = "low"
	SensitivityMedium = "medium"
	SensitivityHigh   = "high"
)

// TrendSettings holds the settings of a corpus's trends and alerts.
type TrendSettings struct {
	// Recent is the length of the period that is compared with all before it.
	Recent      Duration `json:"recent"`
	Sensitivity string   `json:"sensitivity"`
}

// DefaultTrendSettings returns the trend settings of a new corpus.
func DefaultTrendSettings() TrendSettings {
	return TrendSettings{Recent: Duration(24 * time.Hour), Sensitivity: SensitivityMedium}
}

// TrendsQuery is the request on query.trends.
type TrendsQuery struct {
	List
	Filter
	// Recent and Sensitivity are the corpus's if left out.
	Recent      *Duration `json:"recent,omitzero"`
	Sensitivity string    `json:"sensitivity,omitzero"`
	// Category compares one category's recent documents with its own past.
	Category *Name `json:"category,omitzero"`
	// Tag answers as if only the documents with this tag existed.
	Tag          string   `json:"tag,omitzero"`
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
	// History asks for the alerts that the stored documents give. Top then keeps the newest, and is all if left out.
	History bool `json:"history,omitzero"`
}

// Trend is a term that the recent documents hold more often than the earlier ones.
type Trend struct {
	Term    string  `json:"term"`
	Display string  `json:"display"`
	Score   float64 `json:"score"`
	// Recent counts the recent documents that hold the term.
	Recent uint32 `json:"recent"`
	// Expected is what Recent would be if the term were spread evenly over both periods.
	Expected float64 `json:"expected"`
	// Usual is what Recent would be at the term's share of the past alone. The first release's alerts lack it.
	Usual *float64 `json:"usual,omitzero"`
	// Evidence is in nats: chance alone gives such a rise with a probability below exp(−Evidence).
	Evidence float64 `json:"evidence"`
	// Examples are recent documents that hold the term, the newest first.
	Examples []TrendExample `json:"examples"`
	// Series counts the documents that hold the term in each interval of [Trends.Series]. An alert has none.
	Series []uint32 `json:"series,omitzero"`
}

// TrendExample is a document behind a trend, a theme or a story.
type TrendExample struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Preview string    `json:"preview"`
	// Meta is left out if it passes 1 KiB.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// TrendSeries is a run of equal intervals that ends with the recent period.
type TrendSeries struct {
	Start    time.Time `json:"start"`
	Interval Duration  `json:"interval"`
	// Documents counts all the documents of each interval.
	Documents []uint32 `json:"documents"`
	// Recent is how many of the last intervals make up the recent period.
	Recent int `json:"recent"`
}

// Trends is the reply on query.trends, and the message on scores.trends.
type Trends struct {
	Header
	// Period is the length of the recent period, which ends at Watermark.
	Period          Duration  `json:"period"`
	Watermark       time.Time `json:"watermark,omitzero"`
	RecentDocuments int       `json:"recent_documents"`
	PastDocuments   int       `json:"past_documents"`
	// Reason says why the list is empty, if it is.
	Reason string       `json:"reason,omitzero"`
	Series *TrendSeries `json:"series,omitzero"`
	// Terms is empty under [TrendsQuery.History].
	Terms []Trend `json:"terms"`
	// Alerts is present only under [TrendsQuery.History]. The newest comes last.
	Alerts []Alert `json:"alerts,omitzero"`
}

// Alert says that a term has started to trend.
type Alert struct {
	// Time is the step of the watermark at which the recent period ended.
	Time time.Time `json:"time"`
	Trend
	// Where, Since and Until are the filter that lists the recent documents. The first release's alerts lack them.
	Where string    `json:"where,omitzero"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Story is the story that most of the recent documents are in, if one has a third of them, and Headline is its headline.
	Story    uint64 `json:"story,omitzero"`
	Headline string `json:"headline,omitzero"`
}

// AlertEvent is the message on alerts.
type AlertEvent struct {
	Header
	Alert
}

// Alerts is the reply on query.alerts: the latest that were published. The newest comes last.
type Alerts struct {
	Header
	Alerts []Alert `json:"alerts"`
}
