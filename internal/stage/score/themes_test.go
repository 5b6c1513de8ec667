package score_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// about returns documents that each have 12 of a subject's 30 words, a year, and then a last line.
func about(subject string, from, to int, lastLine string) (lines []string) {
	for i := from; i < to; i++ {
		text := fmt.Sprint(2000 + len(subject))
		for _, word := range rand.New(rand.NewPCG(uint64(i), uint64(subject[0]))).Perm(30)[:12] {
			text += fmt.Sprintf(" %s%c%c", subject, 'a'+word/6, 'a'+word%6)
		}
		lines = append(lines, fmt.Sprintf(`{"id":"%s%d","text":"%s\n%s"}`, subject, i, text, lastLine))
	}
	return lines
}

// themesOf returns the ids and sizes of the themes, by the subject of the first word of their names.
func (s *served) themesOf(request schema.GroupsQuery) (ids map[string]uint64, sizes map[string]int) {
	ids, sizes = map[string]uint64{}, map[string]int{}
	for _, theme := range askTickets(s, themes.Themes, request).Themes {
		word := strings.TrimSuffix(strings.Fields(theme.Name)[0], ",")
		ids[word[:len(word)-2]] = theme.ID
		sizes[word[:len(word)-2]] = theme.Documents
	}
	return ids, sizes
}

func TestThemesKeepTheirIDsAndANewSubjectGetsANewOne(t *testing.T) {
	s := tickets(t)
	first := s.addProcess()
	s.send(append(about("rain", 0, 60, ""), about("goal", 0, 40, "")...)...)
	before, sizes := s.themesOf(allGroups)
	if !maps.Equal(sizes, map[string]int{"rain": 60, "goal": 40}) {
		t.Fatalf("the themes are %v", sizes)
	}

	s.send(append(about("goal", 40, 45, ""), `{"id":"rain0","delete":true}`)...)
	if _, sizes := s.themesOf(schema.GroupsQuery{}); !maps.Equal(sizes, map[string]int{"rain": 59, "goal": 45}) {
		t.Errorf("with no refit the themes are %v", sizes)
	}
	filter := schema.Filter{Where: fmt.Sprint("theme:", before["goal"])}
	if got := askTickets(s, terms.StatsOf, schema.StatsQuery{Filter: filter}).Documents; got != 45 {
		t.Errorf("%s chooses %d documents", filter.Where, got)
	}

	testbed.Must(t, first.Stop(nil))
	s.addProcess()
	lines := about("vote", 0, 50, "")
	for i := range 60 {
		lines = append(lines, fmt.Sprintf(`{"id":"rain%d","delete":true}`, i))
	}
	s.send(lines...)
	want := map[string]uint64{"goal": before["goal"], "vote": 3}
	if after, _ := s.themesOf(allGroups); !maps.Equal(after, want) {
		t.Errorf("the ids went from %v to %v", before, after)
	}
	s.reindex(testbed.Folding(true))
	if after, _ := s.themesOf(allGroups); !maps.Equal(after, want) {
		t.Errorf("after a reindex the ids are %v", after)
	}
}

func TestASignatureMakesNoTheme(t *testing.T) {
	const signature = "kind regards jo bloggs acme ltd high street tel fax web"
	s := tickets(t)
	s.addProcess()
	for _, subject := range []string{"rain", "goal", "vote"} {
		s.send(append(about(subject, 0, 40, ""), about(subject, 40, 60, signature)...)...)
	}
	if _, sizes := s.themesOf(allGroups); !maps.Equal(sizes, map[string]int{"rain": 60, "goal": 60, "vote": 60}) {
		t.Errorf("the themes are %v", sizes)
	}
}

// Turning topics off is how an operator stops the LSI fits, which the themes job would otherwise make.
func TestTheThemesJobIsOffWhileTopicsIs(t *testing.T) {
	settings := questions.NewCorpus("news", schema.Analyzer{})
	job := themes.Themes.Describe().Jobs[0]
	if job.Off(settings) {
		t.Error("the job is off by default")
	}
	if settings.Jobs[schema.JobTopics] = (schema.Job{Off: true}); !job.Off(settings) {
		t.Error("the job is on without topics")
	}
}
