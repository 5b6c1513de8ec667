package schema

import (
	"encoding/json"
	"time"
)

// The values of [NewMonitor.On].
const (
	OnMatch   = "match"
	OnSpike   = "spike"
	OnSilence = "silence"
	OnAlerts  = SubjectAlerts
	OnStories = SubjectStories
)

// The values of [NewMonitor.WebhookFormat].
const (
	WebhookJSON  = "json"
	WebhookSlack = "slack"
)

// CheckMonitorName refuses a name that is not safe in a subject.
func CheckMonitorName(name string) error {
	if corpusName.MatchString(name) {
		return nil
	}
	return Errorf(CodeBadRequest, "%.80q is not a monitor's name: use 1 to 64 ASCII letters, digits, - and _, beginning with a letter or digit", name)
}

// Condition says what a monitor watches for.
type Condition struct {
	// Where is a filter, as in a search. "*" stands for every document. A monitor of alerts or stories has none.
	Where string `json:"where,omitzero"`
	// On is "match" (the default), "spike", "silence", "alerts" or "stories".
	On string `json:"on,omitzero"`
	// Sensitivity is "low", "medium" (the default) or "high", for a spike or a silence.
	Sensitivity string `json:"sensitivity,omitzero"`
	// Period is the time over which a spike is counted, and a day if left out. A silence lasts at least 1/96 of it.
	Period Duration `json:"period,omitzero"`
}

// NewMonitor is the request to add a monitor.
type NewMonitor struct {
	Name string `json:"name"`
	Condition
	// Webhook is the URL to which each event is posted.
	Webhook string `json:"webhook,omitzero"`
	// WebhookSecret is "whsec_" and 24 to 64 bytes in base64. One is made if it is left out.
	WebhookSecret string `json:"webhook_secret,omitzero"`
	// WebhookFormat is "json" (the default) or "slack".
	WebhookFormat string `json:"webhook_format,omitzero"`
}

// MonitorName is the request to remove, pause or resume a monitor.
type MonitorName struct {
	Name string `json:"name"`
}

// MonitorChange is the reply to a change of a monitor.
type MonitorChange struct {
	Header
	Monitor Monitor `json:"monitor"`
	// WebhookSecret is there if it was just made. It is never shown again.
	WebhookSecret string `json:"webhook_secret,omitzero"`
}

// Monitor is a standing filter, with what has come of it.
type Monitor struct {
	Name string `json:"name"`
	Condition
	Added  time.Time `json:"added"`
	Paused bool      `json:"paused"`
	// Matches counts its events. It may be a second or two behind.
	Matches uint64 `json:"matches"`
	// Problem says why its filter cannot be run at present, as when a reindex has made a stop word of it.
	Problem string   `json:"problem,omitzero"`
	Webhook *Webhook `json:"webhook,omitzero"`
}

// Webhook says where a monitor's events are posted, and how that is going.
type Webhook struct {
	// Origin is the URL's scheme, host and port. The rest may be a credential, and is never shown.
	Origin string `json:"origin"`
	Format string `json:"format"`
	Deliveries
}

// Deliveries counts a webhook's events.
type Deliveries struct {
	Delivered uint64 `json:"delivered"`
	// Backlog is how many wait to be posted.
	Backlog uint64 `json:"backlog"`
	// Lost is how many the log dropped before they could be posted.
	Lost          uint64    `json:"lost"`
	LastDelivered time.Time `json:"last_delivered,omitzero"`
	// Failures is how many posts have failed since the last that succeeded.
	Failures   int       `json:"failures"`
	LastError  string    `json:"last_error,omitzero"`
	LastFailed time.Time `json:"last_failed,omitzero"`
}

// MonitorsQuery is the request on query.monitors. Top is all if left out.
type MonitorsQuery struct {
	List
	// Name lists only this monitor.
	Name string `json:"name,omitzero"`
}

// Monitors is the reply on query.monitors, in order of name.
type Monitors struct {
	Header
	Monitors []Monitor `json:"monitors"`
}

// MonitorTestQuery is the request on query.monitor-test. Top keeps the newest events, and is all if left out.
type MonitorTestQuery struct {
	List
	Condition
	// Since and Until choose the events by their time, and are written as in a search.
	Since Name `json:"since,omitzero"`
	Until Name `json:"until,omitzero"`
}

// MonitorEventsQuery is the request on query.monitor-events.
type MonitorEventsQuery struct {
	List
	// Name lists only this monitor's events.
	Name string `json:"name,omitzero"`
}

// MonitorEvents is the reply on query.monitor-events and query.monitor-test. The newest comes last.
type MonitorEvents struct {
	Header
	// Total is how many events a test found, whatever its top.
	Total  int      `json:"total,omitzero"`
	Events []Notice `json:"events"`
}

// Notice says that what a monitor watches for has happened.
type Notice struct {
	// Monitor is its name, and is empty in a test.
	Monitor string `json:"monitor"`
	// EventID is the same each time that this event is sent, and is its webhook-id.
	EventID string `json:"event_id,omitzero"`
	On      string `json:"on"`
	// Time is a match's document's, or when a spike or a silence was noticed, by the documents' clock.
	Time time.Time `json:"time"`

	// ID and the keys up to Meta describe the document of a match.
	ID      string          `json:"id,omitzero"`
	Preview string          `json:"preview,omitzero"`
	Labels  []string        `json:"labels,omitempty"`
	Tags    []string        `json:"tags,omitempty"`
	Meta    json.RawMessage `json:"meta,omitzero"`

	// Where, Since and Until are the filter that lists a spike's documents, or that finds none in a silence.
	Where string    `json:"where,omitzero"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Documents is how many that filter chooses, and Usual how many it would at that time of the day and the week.
	Documents *int     `json:"documents,omitzero"`
	Usual     *float64 `json:"usual,omitzero"`
	// Evidence is in nats: documents that came independently would do this with a probability of about exp(−Evidence).
	Evidence float64 `json:"evidence,omitzero"`
	// Examples are the newest documents of a spike, or the last before a silence.
	Examples []TrendExample `json:"examples,omitempty"`
}

// MonitorEvent is the message on monitors.
type MonitorEvent struct {
	Header
	Notice
}

// MonitorsStatus sums up a corpus's monitors and their webhooks.
type MonitorsStatus struct {
	Monitors uint64 `json:"monitors"`
	// Backlog and Lost count events. Failing counts the webhooks whose last post failed.
	Backlog uint64 `json:"backlog"`
	Lost    uint64 `json:"lost"`
	Failing int    `json:"failing"`
}
