package web_test

import (
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

func TestForPeopleKeepsClearRisesAndRepeatsNoExample(t *testing.T) {
	rise := func(display string, documents uint32, evidence float64) (trend schema.Trend) {
		trend.Display, trend.Recent, trend.Evidence = display, documents, evidence
		trend.Examples = []schema.TrendExample{{Preview: "a"}, {Preview: "b"}}
		return trend
	}
	whole := web.Report{
		Themes: &schema.Themes{}, Stories: &schema.Stories{}, Categories: &schema.Categories{}, Terms: &schema.Terms{}, Phrases: &schema.Phrases{},
		Trends: &schema.Trends{Terms: []schema.Trend{rise("storm", 8, 9), rise("two", 8, 9), rise("rare", 2, 9), rise("weak", 8, 1), rise("flood", 8, 9), rise("tide", 8, 9)}},
	}
	var got []string
	for _, trend := range whole.ForPeople(0).Trends.Terms {
		got = append(got, trend.Display)
		for _, example := range trend.Examples {
			got = append(got, example.Preview)
		}
	}
	if want := []string{"storm", "a", "flood", "b", "tide"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if exact := whole.Trends.Terms; exact[1].Display != "two" || len(exact[0].Examples) != 2 {
		t.Errorf("the exact list became %v", exact)
	}
}
