package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
)

// textAudit is what reading all of a manifest's texts shows.
type textAudit struct {
	// live is [counts.Documents.LiveTexts], and sound lists the objects that can be read.
	live  []uint64
	sound counts.TextIndex
	// held has the rows of live that each object holds, by its name.
	held   map[string][]uint64
	faults []string
}

// auditTexts unpacks the text of every live document, one object at a time.
func (c Counts) auditTexts(ctx context.Context, manifest Manifest, segments []*counts.Segment) (*textAudit, error) {
	audit := &textAudit{held: map[string][]uint64{}}
	if c.corpus.Settings().Counting.KeepText {
		audit.live = new(counts.Documents).With(segments).LiveTexts(0)
	}
	for _, named := range manifest.Texts {
		entry, err := c.auditObject(ctx, audit, named.Name)
		switch found, isDamage := errors.AsType[*damage](err); {
		case isDamage:
			audit.faults = append(audit.faults, found.cause)
		case err != nil:
			return nil, err
		case entry.First != named.First || entry.Last != named.Last:
			audit.faults = append(audit.faults, "its object "+named.Name+" holds other texts than the manifest says")
		default:
			audit.sound = append(audit.sound, entry)
		}
	}
	return audit, nil
}

// auditObject describes an object from its contents, and notes which live texts it holds.
func (c Counts) auditObject(ctx context.Context, audit *textAudit, name string) (counts.TextEntry, error) {
	return load(ctx, c.corpus, name, func(data []byte) (counts.TextEntry, error) {
		part, err := counts.DecodeTextPart(data)
		if err != nil {
			return counts.TextEntry{}, err
		}
		entry := part.Entry()
		texts, err := part.Select(entry.WrittenIn(audit.live))
		held := make([]uint64, len(texts))
		for i, text := range texts {
			held[i] = text.Written
		}
		entry.Name, entry.Bytes, entry.Removed, audit.held[name] = name, len(data), entry.Rows-len(held), held
		return entry, err
	})
}

// lost counts the live documents that have no text in an index, and of which no repair has told.
func (a *textAudit) lost(index counts.TextIndex, manifest Manifest) (lost uint64) {
	for _, written := range a.live {
		at, found := index.Find(written)
		if found {
			_, found = slices.BinarySearch(a.held[index[at].Name], written)
		}
		if !found && (written >= manifest.KnownTextLoss || manifest.namesFaulty(written, a.sound)) {
			lost++
		}
	}
	return lost
}

// namesFaulty reports whether the manifest has this row's text in an object that is not sound.
func (m Manifest) namesFaulty(written uint64, sound counts.TextIndex) bool {
	_, named := m.Texts.Find(written)
	_, readable := sound.Find(written)
	return named && !readable
}

// problems says what is wrong with the manifest's texts.
func (a *textAudit) problems(manifest Manifest) []string {
	if lost := a.lost(a.sound, manifest); lost > 0 {
		return append(a.faults, fmt.Sprintf("the text of %d of its documents is lost", lost))
	}
	return a.faults
}

// mendTexts leaves a manifest naming only sound texts, and takes in any other stored
// object that has some of those that it lacks. Documents whose text is lost stay counted.
func (c Counts) mendTexts(ctx context.Context, r *Repair, next *Manifest, audit *textAudit, stored []string) error {
	index, lost := audit.sound, audit.lost(audit.sound, *next)
	for _, name := range slices.Backward(stored) {
		if _, read := audit.held[name]; read || lost == 0 || !isText(name) {
			continue
		}
		entry, err := c.auditObject(ctx, audit, name)
		if _, isDamage := errors.AsType[*damage](err); isDamage {
			continue
		} else if err != nil {
			return err
		}
		with := append(slices.DeleteFunc(slices.Clone(index), func(e counts.TextEntry) bool { return e.First <= entry.Last && entry.First <= e.Last }), entry)
		slices.SortFunc(with, func(a, b counts.TextEntry) int { return cmp.Compare(a.First, b.First) })
		if fewer := audit.lost(with, *next); fewer < lost {
			index, lost, next.Tally.NextRow = with, fewer, max(next.Tally.NextRow, entry.Last+1)
			r.did("Took texts from the stored object %s.", name)
		}
	}
	for _, fault := range audit.faults {
		r.did("Gave up some texts, since %s.", fault)
	}
	if next.Texts, r.LostTexts = index, lost; lost > 0 {
		next.KnownTextLoss = next.Tally.NextRow
		r.did("Kept the counts of the documents whose text is lost. `fqstream export documents` gives them a null text.")
	}
	return nil
}

func isText(name string) bool { return strings.HasSuffix(name, "."+kindText) }
