package score_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

var allGroups = schema.GroupsQuery{List: schema.List{Top: new(0)}, Fresh: true}

// report is a document with an event's three words, and three of its own.
func report(id, event string) string {
	return fmt.Sprintf(`{"id":%q,"time":1700000000,"title":"%[2]sa %[2]sb %[2]sc","text":"%[1]sx %[1]sy %[1]sz"}`, id, event)
}

func reports(event string, from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, report(fmt.Sprint(event, i), event))
	}
	return lines
}

// storiesByEvent returns the stories by the event that their headline names.
func (s *served) storiesByEvent() map[string]schema.Story {
	found := map[string]schema.Story{}
	for _, story := range askTickets(s, stories.Stories, allGroups).Stories {
		first, _, _ := strings.Cut(story.Headline, " ")
		if _, twice := found[strings.TrimSuffix(first, "a")]; twice {
			s.t.Fatalf("%q has two stories", story.Headline)
		}
		found[strings.TrimSuffix(first, "a")] = story
	}
	return found
}

// storyEvents waits for an event about the story with this headline, and returns all there are.
func (s *served) storyEvents(last string) (events []schema.StoryEvent) {
	testbed.Eventually(s.t, "the event is out", func() bool {
		messages, _ := s.Logs[schema.SubjectStories].Last(s.t.Context(), 0) // The stream may not be there yet.
		events = make([]schema.StoryEvent, len(messages))
		for i, message := range messages {
			testbed.Must(s.t, json.Unmarshal(message, &events[i]))
		}
		return len(events) > 0 && strings.HasPrefix(events[len(events)-1].Headline, last)
	})
	return events
}

func TestStoriesEqualARecountThroughChangesAndRestarts(t *testing.T) {
	s := tickets(t, schema.JobStories, schema.JobBreaking)
	random, eventOf, ids := rand.New(rand.NewPCG(1, 2)), map[string]string{}, map[string]uint64{}
	first, second := s.addProcess(), s.addProcess()
	for round := range 12 {
		var lines []string
		for range 300 {
			id, event := fmt.Sprint("d", random.IntN(500)), fmt.Sprint("e", random.IntN(12))
			switch random.IntN(5) {
			case 0:
				lines = append(lines, fmt.Sprintf(`{"id":%q,"delete":true}`, id))
				delete(eventOf, id)
			case 1:
				if eventOf[id] != "" {
					lines = append(lines, fmt.Sprintf(`{"id":%q,"relabel":["seen"]}`, id))
				}
			default:
				lines, eventOf[id] = append(lines, report(id, event)), event
			}
		}
		if s.send(lines...); round%4 == 3 {
			testbed.Must(t, first.Stop(nil))
			first, second = second, s.addProcess()
		}
		want, got := map[string]int{}, map[string]int{}
		for _, event := range eventOf {
			want[event]++
		}
		for event, story := range s.storiesByEvent() {
			if ids[event] != 0 && ids[event] != story.ID {
				t.Errorf("round %d: %s went from story %d to %d", round, event, ids[event], story.ID)
			}
			got[event], ids[event] = story.Documents, story.ID
		}
		if !maps.Equal(got, want) {
			t.Fatalf("round %d: the sizes are %v, want %v", round, got, want)
		}
	}
	// Some 2,000 documents have joined a story, at over 4 bytes each, and about 350 of them remain.
	journal, err := s.Models.Journal(t.Context(), "stories", "v1")
	testbed.Must(t, err)
	if data, err := s.Models.ReadJournal(t.Context(), journal, 0); err != nil || len(data) > 6000 {
		t.Errorf("the journal has %d bytes, %v", len(data), err)
	}
}

func TestOneEventGivesOneEventAndCopiesGiveNone(t *testing.T) {
	s := tickets(t, schema.JobStories, schema.JobBreaking, schema.JobPredictions)
	// A corpus of the first release has no stream for these events.
	js, err := jetstream.New(s.Conn())
	testbed.Must(t, err)
	testbed.Must(t, js.DeleteStream(t.Context(), "FQ_tickets_"+s.Settings().Incarnation+"_STORIES"))
	s.briefly()
	first := s.addProcess()
	askTickets(s, terms.Stats, schema.Query{})
	for i := range 30 {
		s.send(fmt.Sprintf(`{"id":"copy%d","time":1700000000,"text":"RT user%[1]d win a free phone today"}`, i))
	}
	s.send(reports("gone", 0, 4)...)
	s.storiesByEvent()
	s.send(`{"id":"gone0","delete":true}`, report("gone4", "gone"))
	for i := range 8 {
		s.send(report(fmt.Sprint("quake", i), "quake"))
	}
	quake := s.storyEvents("quake")[0].ID
	testbed.Must(t, first.Stop(nil))
	s.addProcess()
	last := s.send(append(reports("quake", 8, 20), reports("flood", 0, 5)...)...)

	events := s.storyEvents("flood")
	if len(events) != 2 || events[0].Event != schema.StoryBroke || events[1].Event != schema.StoryBroke || events[1].Documents != 5 {
		t.Errorf("the events are %+v", events)
	}
	predictions := s.predictedThrough(last)
	if at := slices.Index(idsOf(predictions), "quake19"); predictions[at].Story != quake {
		t.Errorf("a report of story %d is predicted as %+v", quake, predictions[at])
	}
}

func TestRelabelledReportsCountTowardBreaking(t *testing.T) {
	s := tickets(t, schema.JobStories, schema.JobBreaking)
	s.addProcess()
	askTickets(s, terms.Stats, schema.Query{})
	s.send(append(reports("other", 0, 4), reports("quake", 0, 4)...)...)
	s.storiesByEvent()
	s.send(`{"id":"quake0","relabel":["seen"]}`, `{"id":"quake1","relabel":["seen"]}`)
	s.storiesByEvent()
	s.send(report("quake4", "quake"))
	s.storiesByEvent()
	s.send(reports("flood", 0, 5)...)
	if events := s.storyEvents("flood"); len(events) != 2 || events[0].Documents != 5 {
		t.Errorf("the events are %+v", events)
	}
}

func TestAFileThatIsFedAgainKeepsItsStoriesAndIsNoNews(t *testing.T) {
	s := tickets(t, schema.JobStories, schema.JobBreaking)
	s.addProcess()
	askTickets(s, terms.Stats, schema.Query{})
	var first uint64
	for _, size := range []int{20, 20, 20, 60, 60} {
		s.send(reports("quake", 0, size)...)
		story := s.storiesByEvent()["quake"]
		if first = cmp.Or(first, story.ID); story.ID != first || story.Documents != size {
			t.Fatalf("story %d has become %d, with %d of %d documents", first, story.ID, story.Documents, size)
		}
	}
	s.send(reports("flood", 0, 5)...)
	if events := s.storyEvents("flood"); len(events) != 2 {
		t.Errorf("the events are %+v", events)
	}
}

func TestAMergedStoryLeadsToItsSuccessor(t *testing.T) {
	s := tickets(t, schema.JobStories, schema.JobBreaking)
	s.addProcess()
	askTickets(s, terms.Stats, schema.Query{})
	s.send(reports("bid", 0, 6)...)
	s.storyEvents("bid")
	s.send(reports("offer", 0, 5)...)
	events := s.storyEvents("offer")
	var bridges []string
	for i := range 12 {
		bridges = append(bridges, fmt.Sprintf(`{"id":"both%d","time":1700000000,"title":"both bida bidb bidc offera offerb offerc","text":""}`, i))
	}
	s.send(bridges...)
	merged := s.storyEvents("both")[2]
	if merged.Event != schema.StoryMerged || merged.ID == merged.Into || merged.ID+merged.Into != events[0].ID+events[1].ID {
		t.Fatalf("after %+v comes %+v", events, merged)
	}
	request := allGroups
	request.Where = fmt.Sprint("story:", merged.ID)
	if got := askTickets(s, stories.Stories, request).Stories; len(got) != 1 || got[0].ID != merged.Into || got[0].Documents != 23 {
		t.Errorf("the old id gives %+v", got)
	}
}

func TestAnAlertNamesItsStory(t *testing.T) {
	s := tickets(t, schema.JobStories)
	s.addProcess()
	var lines []string
	for hour := range 400 {
		lines = append(lines, fmt.Sprintf(`{"time":%d,"text":"calm%d still%[2]d"}`, 1700000000-3600*(380-hour), hour))
	}
	s.send(append(lines, reports("quake", 0, 20)...)...)
	alerts := askTickets(s, trends.Trends, schema.TrendsQuery{History: true}).Alerts
	want := askTickets(s, stories.Stories, allGroups).Stories[0]
	if len(alerts) == 0 || alerts[0].Story != want.ID || alerts[0].Headline != "quakea quakeb quakec" {
		t.Errorf("for story %d the alerts are %+v", want.ID, alerts)
	}
}
