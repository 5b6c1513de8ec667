package monitors

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/rhythm"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	episodesNote = "episodes"
	// beginning is before any document, with room to subtract from.
	beginning = math.MinInt64 / 2
	// restFactor keeps the looking to a tenth of a core.
	restFactor = 10
	// An event is kept in the note for as long as a broker may leave its log unsynced, while there is room.
	unsyncedTime, unsyncedBytes = 3 * time.Minute, 256 << 10
)

var sensitivities = map[string]rhythm.Sensitivity{schema.SensitivityLow: rhythm.Low, schema.SensitivityMedium: rhythm.Medium, schema.SensitivityHigh: rhythm.High}

func ruleOf(c schema.Condition) rhythm.Rule {
	return rhythm.Rule{Sensitivity: sensitivities[c.Sensitivity], Period: time.Duration(c.Period).Microseconds()}
}

// history is the times of a snapshot's documents, from some time on.
type history struct {
	filter.Corpus
	period filter.Period
	feed   rhythm.Feed
}

func historySince(corpus filter.Corpus, since int64) history {
	h := history{Corpus: corpus, period: filter.Period{Since: since, Until: math.MaxInt64}}
	h.feed.All = timesSince(corpus.Snapshot.Documents, since)
	h.feed.Began, _ = corpus.Snapshot.Documents.Extent()
	return h
}

func timesSince(documents *counts.Documents, since int64) (times rhythm.Times) {
	for ref := range documents.Since(since).All() {
		times = append(times, ref.Time())
	}
	slices.Sort(times)
	return times
}

// look goes on from a state, for live monitors and tests alike. waited is how long nothing has come.
func (h history) look(ctx context.Context, c schema.Condition, state rhythm.State, waited time.Duration, examples int) (rhythm.State, []schema.Notice, *filter.Choice, error) {
	f, err := filter.New(schema.Filter{Where: c.Where})
	if err != nil {
		return state, nil, nil, err
	}
	choice, err := f.During(h.period).Choose(ctx, h.Corpus)
	if err != nil || len(h.feed.All) == 0 {
		return state, nil, choice, err
	}
	var episodes []rhythm.Episode
	h.feed.Chosen = timesSince(choice.Documents, h.period.Since)
	if watermark := h.Snapshot.Tally.Watermark; c.On == schema.OnSpike {
		state, episodes = ruleOf(c).Spikes(h.feed, state, watermark)
	} else {
		// What the wall clock has passed is looked at again when the documents of that time come.
		state, episodes = ruleOf(c).Silences(h.feed, state, watermark+waited.Microseconds())
		state.Time = min(state.Time, watermark)
	}
	notices := make([]schema.Notice, len(episodes))
	for i, e := range episodes {
		shown := filter.Period{Since: e.Since, Until: e.Until}
		if c.On == schema.OnSilence {
			shown = filter.Period{Since: e.Since - 1, Until: e.Since}
		}
		notices[i] = schema.Notice{
			On: c.On, Time: timeOf(e.Until), Where: c.Where, Since: timeOf(e.Since), Until: timeOf(e.Until),
			Documents: &e.Count, Usual: &e.Usual, Evidence: e.Evidence, Examples: newest(choice.Documents, shown, examples),
		}
	}
	return state, notices, choice, nil
}

func newest(documents *counts.Documents, period filter.Period, most int) (examples []schema.TrendExample) {
	var refs []counts.Ref
	for _, part := range documents.Parts() {
		for index := range part.Between(period.Since, period.Until).All() {
			refs = append(refs, counts.Ref{Segment: part.Segment, Index: index})
		}
	}
	slices.SortFunc(refs, func(a, b counts.Ref) int {
		return cmp.Or(cmp.Compare(b.Time(), a.Time()), cmp.Compare(b.Written(), a.Written()))
	})
	for _, ref := range refs[:min(len(refs), most)] {
		examples = append(examples, query.ExampleOf(ref))
	}
	return examples
}

func examplesOf(c *query.Corpus) int {
	const mostExamples = 20
	return min(cmp.Or(c.Settings().Jobs[schema.JobMonitors].Size, mostExamples), mostExamples)
}

// episodes is the note of the monitors of spikes and silences.
type episodes struct {
	Version int `json:"version"`
	// Monitors is by their ids.
	Monitors map[string]watch `json:"monitors"`
	// Told holds the latest events, which the log had at End. They are published again if a crash has taken it back from there.
	Told []string       `json:"told,omitempty"`
	End  store.Position `json:"end"`
}

type watch struct {
	rhythm.State
	Events uint64 `json:"events,omitzero"`
	// From is when the monitor was added or resumed. A resumed one starts afresh.
	From time.Time `json:"from"`
}

// rhythms watches for spikes and silences. It keeps no series: each look reads the documents, so removed ones never count.
type rhythms struct {
	c         *query.Corpus
	published func()
	note      *episodes

	list     *store.MonitorList
	watching []*store.Monitor
	// asOf is that of the last look, and moved is when it was first seen.
	asOf  uint64
	moved time.Time
	// rested is the earliest time for another look, and due the latest.
	rested, due time.Time
	saved       time.Time
}

func watchRhythms(ctx context.Context, c *query.Corpus, published func()) error {
	note, err := store.ReadNote[episodes](ctx, c.Monitors, episodesNote)
	if err != nil {
		return err
	}
	r := &rhythms{c: c, published: published, note: note, moved: time.Now()}
	surviving, err := c.Logs[schema.SubjectMonitors].Surviving(ctx, note.End)
	if lost := note.Told; err == nil && surviving < note.End.Seq {
		note.Told = nil
		err = r.tell(ctx, lost)
	}
	if err != nil {
		return err
	}
	return repeat[struct{}](ctx, nil, r.step)
}

func (r *rhythms) step(ctx context.Context) error {
	list, err := current(ctx, r.c)
	if err != nil || time.Now().Before(r.rested) {
		return err
	}
	if list != r.list {
		r.follow(list)
	}
	if len(r.watching) == 0 {
		return nil
	}
	manifest, err := r.c.Counts.Manifest(ctx)
	if err != nil || manifest.Tally.AsOf == r.asOf && time.Now().Before(r.due) {
		return err
	}
	_, confirmed, err := r.c.Docs.Extent(ctx)
	if err != nil {
		return err
	}
	var (
		began  = time.Now()
		fields []string
		events []string
	)
	for _, m := range r.watching {
		f, _ := filter.New(schema.Filter{Where: m.Where}) // It was parsed when it was added.
		fields = append(fields, f.Models()...)
	}
	err = r.c.WithDocuments(ctx, store.NeedDocuments, fields, func(corpus filter.Corpus) error {
		more, err := r.look(ctx, corpus, confirmed)
		events = append(events, more...)
		return err
	})
	if r.rested = time.Now().Add(restFactor * time.Since(began)); err != nil || len(events) == 0 && time.Since(r.saved) < quietCursor {
		return err
	}
	return r.tell(ctx, events)
}

func (r *rhythms) follow(list *store.MonitorList) {
	watches := map[string]watch{}
	for _, m := range those(list, func(m *store.Monitor) bool { return isRhythm(m.On) }) {
		w := r.note.Monitors[m.ID]
		if !w.From.Equal(m.From.Time) {
			w.State, w.From = rhythm.State{Time: m.From.Watermark}, m.From.Time
			if m.From.Row == 0 {
				w.Time = beginning
			}
		}
		watches[m.ID] = w
	}
	r.list, r.note.Monitors, r.due = list, watches, time.Time{}
	r.watching = those(list, func(m *store.Monitor) bool { return isRhythm(m.On) && !m.Paused })
}

// look brings every monitor up to a snapshot. It returns the events of those that it has moved on, even if it then fails.
func (r *rhythms) look(ctx context.Context, corpus filter.Corpus, confirmed uint64) (events []string, err error) {
	tally, since, interval := corpus.Snapshot.Tally, int64(math.MaxInt64), time.Hour
	for _, m := range r.watching {
		since = min(since, min(r.note.Monitors[m.ID].Time, tally.Watermark)-2*ruleOf(m.Condition).Reach())
		if m.On == schema.OnSilence {
			interval = min(interval, time.Duration(ruleOf(m.Condition).SilenceStep())*time.Microsecond)
		}
	}
	// A feed is not silent while its documents wait to be counted, or still come with older times.
	if tally.AsOf != r.asOf || confirmed > tally.AsOf {
		r.moved = time.Now()
	}
	r.asOf, r.due = tally.AsOf, time.Now().Add(interval)
	h := historySince(corpus, since)
	for _, m := range r.watching {
		w := r.note.Monitors[m.ID]
		state, notices, _, err := h.look(ctx, m.Condition, w.State, time.Since(r.moved), examplesOf(r.c))
		if schema.HasCode(err, schema.CodeBadRequest) {
			continue // The list shows the problem.
		}
		if err != nil {
			return events, err
		}
		for _, notice := range notices {
			event, err := encode(r.c, r.c.Header(tally.AsOf), m, fmt.Sprint(notice.Since.UnixMicro()), notice)
			if err != nil {
				return events, err
			}
			events = append(events, string(event))
		}
		w.State, w.Events = state, w.Events+uint64(len(notices))
		r.note.Monitors[m.ID] = w
	}
	return events, nil
}

// tell publishes events, and then stores the note that they follow from.
func (r *rhythms) tell(ctx context.Context, events []string) (err error) {
	if time.Since(r.note.End.Time) > unsyncedTime {
		r.note.Told = nil
	}
	if len(events) > 0 {
		encoded := make([][]byte, len(events))
		for i, event := range events {
			encoded[i] = []byte(event)
		}
		if err = publish(ctx, r.c, encoded); err == nil {
			_, r.note.End, err = r.c.Logs[schema.SubjectMonitors].Extent(ctx)
		}
		if err != nil {
			return err
		}
		r.published()
	}
	told, bytes := slices.Concat(r.note.Told, events), 0
	for i, event := range slices.Backward(told) {
		if bytes += len(event); bytes > unsyncedBytes {
			told = told[i+1:]
			break
		}
	}
	r.note.Version, r.note.Told, r.saved = store.MonitorVersion, told, time.Now()
	return store.WriteNotes(ctx, r.c.Monitors, map[string]*episodes{episodesNote: r.note})
}
