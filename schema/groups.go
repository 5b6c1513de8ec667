package schema

import "time"

// GroupsQuery is the request on query.themes and on query.stories. Top is the number of themes or stories.
type GroupsQuery struct {
	List
	Filter
	// Fresh brings the model up to date first, however long that takes.
	Fresh bool `json:"fresh,omitzero"`
	// Examples is the number of typical documents for each, at most 100, and 3 if left out.
	Examples     *int     `json:"examples,omitzero"`
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Series is the run of equal intervals in which the timelines of a reply are counted. It spans the chosen documents.
type Series struct {
	Start    time.Time `json:"start"`
	Interval Duration  `json:"interval"`
}

// Themes is the reply on query.themes, and the message on scores.themes. The largest comes first.
type Themes struct {
	Header
	Fit
	// Documents counts the chosen documents, and Unassigned those of them that have no theme.
	Documents  int     `json:"documents"`
	Unassigned int     `json:"unassigned"`
	Series     *Series `json:"series,omitzero"`
	Themes     []Theme `json:"themes"`
}

// Theme is a lasting subject.
type Theme struct {
	// ID stays with the subject through refits and restarts.
	ID   uint64 `json:"id"`
	Name string `json:"name"`
	// Documents counts its chosen documents, and Timeline those of each interval of the reply's series.
	Documents int      `json:"documents"`
	Timeline  []uint32 `json:"timeline"`
	// Terms are ranked by their feature quantity in the theme, as of the fit.
	Terms []GroupTerm `json:"terms"`
	// Examples are chosen documents, the most typical first.
	Examples []TrendExample `json:"examples"`
}

// GroupTerm is a term that describes a theme or a story.
type GroupTerm struct {
	Term    string  `json:"term"`
	Display string  `json:"display"`
	Score   float64 `json:"score"`
}

// Stories is the reply on query.stories, and the message on scores.stories. The largest comes first.
type Stories struct {
	Header
	// Reason says why the list is empty, or leaves documents out.
	Reason string `json:"reason,omitzero"`
	// Documents counts the chosen documents, and Total the stories that they are in.
	Documents int     `json:"documents"`
	Total     int     `json:"total"`
	Series    *Series `json:"series,omitzero"`
	Stories   []Story `json:"stories"`
}

// Story is one event, as its chosen documents report it.
type Story struct {
	// ID is never given to another story. Once the story is merged, it leads to the successor in a filter.
	ID uint64 `json:"id"`
	// Headline is the title or first line of the most central document.
	Headline  string    `json:"headline"`
	Documents int       `json:"documents"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
	// Timeline counts the documents of each interval of the reply's series. An event has none.
	Timeline []uint32 `json:"timeline,omitzero"`
	// Terms are ranked by their mean weight in the documents.
	Terms []GroupTerm `json:"terms"`
	// Examples are its documents, the most central first.
	Examples []TrendExample `json:"examples"`
}

// The values of [StoryEvent.Event].
const (
	StoryBroke  = "broke"
	StoryMerged = "merged"
)

// StoryEvent is the message on stories.
type StoryEvent struct {
	Header
	// Event is "broke" or "merged".
	Event string `json:"event"`
	// Time is that of the document that caused the event.
	Time time.Time `json:"time"`
	// Story is as it stands at AsOf. After a merge it keeps the old id, and the rest is the successor's.
	Story
	// Into is the successor of a story that was merged.
	Into uint64 `json:"into,omitzero"`
}
