package testbed

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// RandomChoice returns a random filter of the documents that [RandomEdit] makes, and the recount of just those that pass it.
func (want Tally) RandomChoice(random *rand.Rand) (schema.Filter, Tally) {
	where, passes := want.randomCondition(random, 3)
	keys, since, until := schema.Filter{Where: where}, int64(math.MinInt64), int64(math.MaxInt64)
	if back := random.Int64N(30); random.IntN(3) == 0 {
		keys.Since, since = schema.Name(fmt.Sprint(back+10, "s")), want.watermark-back-10
	}
	if back := random.Int64N(10); random.IntN(3) == 0 && want.watermark > back {
		keys.Until, until = schema.Name(fmt.Sprint(want.watermark-back)), want.watermark-back
	}
	want.Documents = maps.Clone(want.Documents)
	maps.DeleteFunc(want.Documents, func(id string, _ Counted) bool {
		return !passes(id) || want.kept[id].time < since || want.kept[id].time >= until
	})
	return keys, want
}

// randomCondition returns the text of a filter, and the same as a test of a live document's id.
func (want Tally) randomCondition(random *rand.Rand, depth int) (text string, passes func(id string) bool) {
	if depth == 0 || random.IntN(4) == 0 {
		return want.randomClause(random)
	}
	a, passesA := want.randomCondition(random, depth-1)
	b, passesB := want.randomCondition(random, depth-1)
	switch random.IntN(4) {
	case 0:
		return "(" + a + " " + b + ")", func(id string) bool { return passesA(id) && passesB(id) }
	case 1:
		return "-" + a, func(id string) bool { return !passesA(id) }
	}
	return "(" + a + " OR " + b + ")", func(id string) bool { return passesA(id) || passesB(id) }
}

func (want Tally) randomClause(random *rand.Rand) (text string, passes func(id string) bool) {
	word, next := fmt.Sprint("w", random.IntN(1+random.IntN(20))), fmt.Sprint("w", random.IntN(3))
	written := func(id string) string { return " " + strings.Join(want.kept[id].text, " ") + " " }
	switch kind := random.IntN(8); {
	case kind == 0:
		return word + "*", func(id string) bool { return strings.Contains(written(id), " "+word) }
	case kind == 1:
		label := []string{"red", "green", "blue"}[random.IntN(3)]
		return "label:" + label, func(id string) bool { return slices.Contains(want.Documents[id].Labels, label) }
	case kind == 2:
		return "label:*", func(id string) bool { return len(want.Documents[id].Labels) > 0 }
	case kind == 3:
		wanted := fmt.Sprint("d", random.IntN(25))
		return "id:" + wanted, func(id string) bool { return id == wanted }
	case kind < 6 && want.counting.KeepText:
		return `"` + word + " " + next + `"`, func(id string) bool { return strings.Contains(written(id), " "+word+" "+next+" ") }
	}
	return word, func(id string) bool { return want.Documents[id].Words[word] > 0 }
}
