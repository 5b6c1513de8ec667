package testbed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/bag"
	"github.com/fqstream/fqstream/internal/stats"
)

// Edit is one line of a feed.
type Edit struct {
	ID      string    `json:"id"`
	Text    *string   `json:"text,omitempty"`
	Labels  []string  `json:"labels,omitempty"`
	Relabel *[]string `json:"relabel,omitempty"`
	Delete  bool      `json:"delete,omitempty"`
	// Bad, if set, is sent instead of the rest.
	Bad string `json:"-"`
}

// Lines returns edits as one message.
func Lines(edits []Edit) []byte {
	var lines []byte
	for _, edit := range edits {
		line, _ := json.Marshal(edit) // Strings cannot fail.
		if edit.Bad != "" {
			line = []byte(edit.Bad)
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

// RandomEdit returns an add, replacement, relabel, delete or bad line for one of
// a few ids. Some words are common and the rest rare, so terms keep dying and being born.
func RandomEdit(random *rand.Rand, ids int) Edit {
	edit := Edit{ID: fmt.Sprint("d", random.IntN(ids))}
	labels := []string{}
	for _, label := range []string{"red", "green", "blue"} {
		if random.IntN(3) == 0 {
			labels = append(labels, label)
		}
	}
	switch draw := random.IntN(20); {
	case draw == 0:
		edit.Bad = []string{`{"id":"d0","text":`, `[4]`, "\xff", `{"id":"d1"}`}[random.IntN(4)]
	case draw < 4:
		edit.Delete = true
	case draw < 7:
		edit.Relabel = &labels
	default:
		words := make([]string, random.IntN(12))
		for i := range words {
			words[i] = fmt.Sprint("w", random.IntN(1+random.IntN(1+random.IntN(200))))
		}
		edit.Text, edit.Labels = new(strings.Join(words, " ")), labels
	}
	return edit
}

// Counted is a live document.
type Counted struct {
	Words  map[string]uint64
	Labels []string
}

// Tally is the result of one plain pass over a feed. It shares no code with the product.
type Tally struct {
	Documents map[string]Counted
	Rejected  uint64
}

// Recount applies the messages in order.
func Recount(messages [][]Edit) Tally {
	tally := Tally{Documents: map[string]Counted{}}
	for _, edit := range slices.Concat(messages...) {
		old, known := tally.Documents[edit.ID]
		switch {
		case edit.Bad != "":
			tally.Rejected++
		case edit.Delete:
			delete(tally.Documents, edit.ID)
		case edit.Relabel != nil && known:
			tally.Documents[edit.ID] = Counted{old.Words, append([]string(nil), *edit.Relabel...)}
		case edit.Text != nil:
			words := map[string]uint64{}
			for word := range strings.FieldsSeq(*edit.Text) {
				words[word]++
			}
			tally.Documents[edit.ID] = Counted{words, append([]string(nil), edit.Labels...)}
		}
	}
	return tally
}

func (c Counted) length() (tokens uint64) {
	for _, count := range c.Words {
		tokens += count
	}
	return tokens
}

// Differs returns how a snapshot with documents and categories differs from the recount, or nil.
func (want Tally) Differs(snapshot *stats.Snapshot) error {
	return cmp.Or(want.documentsDiffer(snapshot), want.termsDiffer(snapshot), want.categoriesDiffer(snapshot))
}

func (want Tally) documentsDiffer(snapshot *stats.Snapshot) error {
	got, rows := map[string]Counted{}, 0
	for ref := range snapshot.Documents.All() {
		counted := Counted{Words: map[string]uint64{}, Labels: ref.Labels(nil)}
		for _, p := range ref.Postings(nil) {
			counted.Words[snapshot.Terms.Names[p.Term].Term] = uint64(p.Count)
		}
		if got[ref.ID()], rows = counted, rows+1; ref.Tokens() != counted.length() {
			return fmt.Errorf("document %s has f_dj %d, and postings that sum to %d", ref.ID(), ref.Tokens(), counted.length())
		}
	}
	if rows != len(want.Documents) || !reflect.DeepEqual(got, want.Documents) {
		return fmt.Errorf("the %d documents are\n%v\nand should be\n%v", rows, got, want.Documents)
	}
	if tally := snapshot.Tally; tally.Documents != uint64(rows) || tally.Rejected != want.Rejected || tally.Gaps != 0 {
		return fmt.Errorf("the tally is %+v, for %d documents and %d bad lines", tally, rows, want.Rejected)
	}
	return nil
}

func (want Tally) termsDiffer(snapshot *stats.Snapshot) error {
	type sums struct {
		frequency uint64
		documents uint32
		s         float64
	}
	terms, tokens := map[string]sums{}, uint64(0)
	for _, document := range want.Documents {
		length := document.length()
		tokens += length
		for word, f := range document.Words {
			old := terms[word]
			terms[word] = sums{old.frequency + f, old.documents + 1, old.s + float64(f)*math.Log(float64(f)/float64(length))}
		}
	}
	live := 0
	for id, got := range snapshot.Terms.Sums {
		if got == (stats.Sums{}) {
			continue
		}
		live++
		term := snapshot.Terms.Names[id].Term
		if w := terms[term]; got.Frequency != w.frequency || got.Documents != w.documents || math.Abs(got.S()-w.s) > 1e-9*(1-w.s) {
			return fmt.Errorf("term %q has f, N_i, S = %d, %d, %g and should have %v", term, got.Frequency, got.Documents, got.S(), w)
		}
	}
	if tally := snapshot.Tally; live != len(terms) || tally.Terms != uint64(live) || tally.Tokens != tokens {
		return fmt.Errorf("there are %d terms and the tally is %+v, for %d terms and %d tokens", live, tally, len(terms), tokens)
	}
	return nil
}

func (want Tally) categoriesDiffer(snapshot *stats.Snapshot) error {
	type category struct {
		documents int
		tokens    uint64
		cells     map[string][2]uint64 // the count and the share
	}
	wanted, got := map[string]category{}, map[string]category{}
	for _, document := range want.Documents {
		for _, label := range document.Labels {
			c := wanted[label]
			if c.cells == nil {
				c.cells = map[string][2]uint64{}
			}
			for word, f := range document.Words {
				c.cells[word] = [2]uint64{c.cells[word][0] + f, c.cells[word][1] + f*bag.ShareUnit/document.length()}
			}
			wanted[label] = category{c.documents + 1, c.tokens + document.length(), c.cells}
		}
	}
	for _, c := range snapshot.Categories {
		cells := map[string][2]uint64{}
		for i, id := range c.Terms {
			cells[snapshot.Terms.Names[id].Term] = [2]uint64{c.Counts[i], c.Shares[i]}
		}
		got[c.Label] = category{c.Documents, c.Tokens, cells}
	}
	if !reflect.DeepEqual(got, wanted) || snapshot.Tally.Categories != uint64(len(wanted)) {
		return fmt.Errorf("the %d categories are\n%v\nand should be\n%v", snapshot.Tally.Categories, got, wanted)
	}
	return nil
}
