package schema

import "time"

// Filter holds the keys with which a request chooses documents. The zero value chooses all.
type Filter struct {
	// Where is a filter, such as: storm -"flood warning" (label:weather OR tag:north)
	Where string `json:"where,omitzero"`
	// Since and Until choose the documents with since ≤ time < until. Each is written as a
	// document's time is, or is a span such as "7d", which is measured back from the watermark.
	Since Name `json:"since,omitzero"`
	Until Name `json:"until,omitzero"`
}

// StatsQuery is the request on query.stats.
type StatsQuery struct {
	Query
	Filter
}

// TimelineQuery is the request on query.timeline. Top is the number of groups, under By.
type TimelineQuery struct {
	List
	Filter
	// Interval is the length of a bucket: a day if left out, and otherwise whole seconds.
	Interval Duration `json:"interval,omitzero"`
	// Buckets, in place of Interval, asks for the shortest round interval that gives at most this many. It is at least 2.
	Buckets int `json:"buckets,omitzero"`
	// By also counts each bucket's documents by "label", "tag", "predicted", "theme" or "story".
	By string `json:"by,omitzero"`
	// Timezone is the zone by whose clock the intervals are counted from 1970: a name such as "Europe/Paris", or an offset such as "+02:00". It is UTC if left out.
	Timezone string `json:"timezone,omitzero"`
}

// Timeline is the reply on query.timeline: the chosen documents in each interval, the earliest first.
type Timeline struct {
	Header
	Interval Duration `json:"interval"`
	// Documents counts the chosen documents of all the buckets.
	Documents int `json:"documents"`
	// Groups holds the commonest values of the request's "by", the largest first.
	Groups  []Group  `json:"groups,omitzero"`
	Buckets []Bucket `json:"buckets"`
}

// Group is the chosen documents that have one label, tag or other value.
type Group struct {
	Name      string `json:"name"`
	Documents int    `json:"documents"`
	// Display is what people call a group whose Name is an id: a theme's name.
	Display string `json:"display,omitzero"`
}

// Bucket is one interval of a timeline.
type Bucket struct {
	Start time.Time `json:"start"`
	// Documents counts the chosen documents, and Total all of them.
	Documents int `json:"documents"`
	Total     int `json:"total"`
	// Groups counts the chosen documents of each of the timeline's groups that has any here.
	Groups map[string]int `json:"groups,omitempty"`
}

// AgainstPrevious is the [ContrastQuery.Against] that stands for the period before.
const AgainstPrevious = "previous"

// ContrastQuery is the request on query.contrast. Top is the length of each list.
type ContrastQuery struct {
	List
	Filter
	// Against is the other side: all other documents if left out, or a filter within the same period,
	// or "previous" for the same filter in the period of equal length before Since.
	Against      string   `json:"against,omitzero"`
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Contrast is the reply on query.contrast: the terms that set the chosen documents apart.
type Contrast struct {
	Header
	// Documents and AgainstDocuments are the sizes of the two sides.
	Documents        int `json:"documents"`
	AgainstDocuments int `json:"against_documents"`
	// Reason says why both lists are empty, if they are.
	Reason string `json:"reason,omitzero"`
	// More holds the terms that a greater share of the chosen documents have, and Less those that a smaller share have.
	More []ContrastTerm `json:"more"`
	Less []ContrastTerm `json:"less"`
}

// ContrastTerm is a term that is commoner on one side of a contrast.
type ContrastTerm struct {
	Term    string `json:"term"`
	Display string `json:"display"`
	// Score is the feature quantity of the term and that side, in bits.
	Score float64 `json:"score"`
	// Documents and AgainstDocuments count the documents of each side that hold the term.
	Documents        uint32 `json:"documents"`
	AgainstDocuments uint32 `json:"against_documents"`
}
