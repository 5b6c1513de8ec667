package testbed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/store"
)

// Differs returns how a snapshot with documents and categories differs from the recount, or nil.
func (want Tally) Differs(snapshot *counts.Snapshot) error {
	return cmp.Or(want.documentsDiffer(snapshot), want.termsDiffer(snapshot), want.categoriesDiffer(snapshot))
}

func (want Tally) documentsDiffer(snapshot *counts.Snapshot) error {
	got, rows := map[string]Counted{}, 0
	for ref := range snapshot.Documents.All() {
		counted := Counted{Words: map[string]uint64{}, Labels: ref.Labels(nil)}
		for _, p := range ref.Postings(nil) {
			counted.Words[snapshot.Terms.Name(p.Term).Term] = uint64(p.Count)
		}
		if got[ref.ID()], rows = counted, rows+1; ref.Tokens() != counted.length() {
			return fmt.Errorf("document %s has f_dj %d, and postings that sum to %d", ref.ID(), ref.Tokens(), counted.length())
		}
	}
	if rows != len(want.Documents) || !reflect.DeepEqual(got, want.Documents) {
		return fmt.Errorf("the %d documents are\n%v\nand should be\n%v", rows, got, want.Documents)
	}
	if tally := snapshot.Tally; tally.Documents != uint64(rows) || tally.Rejected != want.Rejected || tally.Gaps != 0 ||
		tally.Late != want.Late || tally.Duplicates != want.Duplicates || tally.UnknownRelabels != want.UnknownRelabels {
		return fmt.Errorf("the tally is %+v, for %d documents, %d bad lines, %d late and %d duplicates", tally, rows, want.Rejected, want.Late, want.Duplicates)
	}
	return nil
}

func (want Tally) termsDiffer(snapshot *counts.Snapshot) error {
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
	const often = 5
	cells, frequent := uint64(0), 0
	for _, w := range terms {
		if cells += uint64(w.documents); w.frequency >= often {
			frequent++
		}
	}
	if got := len(maps.Collect(snapshot.Terms.AtLeast(often))); got != frequent || snapshot.Terms.Cells() != cells {
		return fmt.Errorf("the pages' totals give %d frequent terms and %d cells, and should give %d and %d", got, snapshot.Terms.Cells(), frequent, cells)
	}
	live := 0
	for id := range uint32(snapshot.Terms.Slots()) {
		got := snapshot.Terms.Sums(id)
		if got == (counts.Sums{}) {
			continue
		}
		live++
		term := snapshot.Terms.Name(id).Term
		if w := terms[term]; got.Frequency != w.frequency || got.Documents != w.documents || math.Abs(got.S()-w.s) > 1e-9*(1-w.s) {
			return fmt.Errorf("term %q has f, N_i, S = %d, %d, %g and should have %v", term, got.Frequency, got.Documents, got.S(), w)
		}
	}
	if tally := snapshot.Tally; live != len(terms) || tally.Terms != uint64(live) || tally.Tokens != tokens {
		return fmt.Errorf("there are %d terms and the tally is %+v, for %d terms and %d tokens", live, tally, len(terms), tokens)
	}
	return nil
}

func (want Tally) categoriesDiffer(snapshot *counts.Snapshot) error {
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
		cells, shares := map[string][2]uint64{}, uint64(0)
		for i, id := range c.Terms {
			cells[snapshot.Terms.Name(id).Term], shares = [2]uint64{c.Counts[i], c.Shares[i]}, shares+c.Shares[i]
		}
		if c.AllShares != shares {
			return fmt.Errorf("the shares of category %q add up to %d, not %d", c.Label, shares, c.AllShares)
		}
		got[c.Label] = category{c.Documents, c.Tokens, cells}
	}
	if !reflect.DeepEqual(got, wanted) || snapshot.Tally.Categories != uint64(len(wanted)) {
		return fmt.Errorf("the %d categories are\n%v\nand should be\n%v", snapshot.Tally.Categories, got, wanted)
	}
	return nil
}

// TextsDiffer returns how the texts of a snapshot's documents differ from those that were sent, or nil.
func (want Tally) TextsDiffer(ctx context.Context, snapshot *counts.Snapshot, texts *store.Texts) error {
	for ref := range snapshot.Documents.All() {
		text, found, err := texts.Find(ctx, ref)
		if got, sent := [2]string{string(text.Title), string(text.Body)}, want.kept[ref.ID()].sent; !found || got != sent {
			return cmp.Or(err, fmt.Errorf("document %s has the title and text %q (found: %t), and was sent with %q", ref.ID(), got, found, sent))
		}
	}
	return nil
}
