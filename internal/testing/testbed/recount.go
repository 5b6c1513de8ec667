package testbed

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Counted is a live document.
type Counted struct {
	Words  map[string]uint64
	Labels []string
}

// kept is what else the recount knows of a live document.
type kept struct {
	text          []string
	time, written int64
	// sent is the title and the text.
	sent [2]string
}

// Tally is the result of one plain pass over a feed. It shares no code with the product.
type Tally struct {
	Documents                  map[string]Counted
	Rejected, Late, Duplicates uint64
	UnknownRelabels            uint64

	counting  schema.Counting
	window    schema.Window
	watermark int64
	fold      bool
	kept      map[string]kept
}

// Recount applies the messages in order.
func Recount(messages [][]Edit) Tally { return RecountAs(schema.Counting{}, messages) }

// RecountAs is [Recount] for a corpus with a window or no duplicates. It knows only the document clock.
func RecountAs(counting schema.Counting, messages [][]Edit) Tally {
	tally := Tally{Documents: map[string]Counted{}, counting: counting, window: counting.FirstWindow, kept: map[string]kept{}}
	for position, edit := range slices.Concat(messages...) {
		old, known := tally.Documents[edit.ID]
		switch {
		case edit.Window != nil:
			tally.window = *edit.Window
		case edit.Fold != nil:
			tally.reindex(*edit.Fold)
		case edit.Bad != "":
			tally.Rejected++
		case edit.Delete:
			delete(tally.Documents, edit.ID)
		case edit.Relabel != nil && known:
			tally.Documents[edit.ID] = Counted{old.Words, append([]string(nil), *edit.Relabel...)}
		case edit.Relabel != nil:
			tally.UnknownRelabels++
		case edit.Text != nil:
			tally.put(edit, int64(position))
		}
		tally.enforceWindow()
	}
	return tally
}

func (want *Tally) put(edit Edit, position int64) {
	want.watermark = max(want.watermark, edit.Time)
	want.enforceWindow()
	if edit.KeepLabels && len(edit.Labels) == 0 {
		edit.Labels = want.Documents[edit.ID].Labels
	}
	delete(want.Documents, edit.ID)
	added := kept{time: cmp.Or(edit.Time, want.watermark), written: position, sent: [2]string{edit.Title, *edit.Text}}
	words := want.analyze(&added)
	isSame := func(live Counted) bool { return maps.Equal(live.Words, words) }
	switch {
	case want.isLate(added):
		want.Late++
	case want.counting.Dedupe && len(words) > 0 && slices.ContainsFunc(slices.Collect(maps.Values(want.Documents)), isSame):
		want.Duplicates++
	default:
		want.Documents[edit.ID], want.kept[edit.ID] = Counted{words, append([]string(nil), edit.Labels...)}, added
	}
}

// analyze splits a document's text, and counts its words.
func (want *Tally) analyze(document *kept) map[string]uint64 {
	text, words := document.sent[1], map[string]uint64{}
	if want.fold {
		text = strings.ToLower(text)
	}
	document.text = strings.Fields(text)
	for _, word := range document.text {
		words[word]++
	}
	return words
}

// reindex keeps every live document, even one that now equals another.
func (want *Tally) reindex(fold bool) {
	want.fold = fold
	for id, live := range want.Documents {
		document := want.kept[id]
		live.Words = want.analyze(&document)
		want.Documents[id], want.kept[id] = live, document
	}
}

func (want *Tally) isLate(document kept) bool {
	return want.window.Span > 0 && time.Duration(want.watermark-document.time)*time.Second >= time.Duration(want.window.Span)
}

func (want *Tally) enforceWindow() {
	if want.window.Span > 0 {
		maps.DeleteFunc(want.Documents, func(id string, _ Counted) bool { return want.isLate(want.kept[id]) })
	}
	for want.window.Documents > 0 && uint64(len(want.Documents)) > want.window.Documents {
		delete(want.Documents, slices.MinFunc(slices.Collect(maps.Keys(want.Documents)), func(a, b string) int {
			return cmp.Compare(want.kept[a].written, want.kept[b].written)
		}))
	}
}

// Pairs counts the words that stand side by side, joined by a space.
func (want Tally) Pairs() map[string]uint64 {
	pairs := map[string]uint64{}
	for id := range want.Documents {
		for text := want.kept[id].text; len(text) > 1; text = text[1:] {
			pairs[text[0]+" "+text[1]]++
		}
	}
	return pairs
}

func (c Counted) length() (tokens uint64) {
	for _, count := range c.Words {
		tokens += count
	}
	return tokens
}
