package feed

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fqstream/fqstream/internal/text/document"
)

// These bound the memory spent on a feed, and the length of a warning.
const (
	rememberedIDs    = 1 << 20
	rememberedLabels = 1 << 14
	namedLabels      = 10
)

// Doubts finds what is valid in a feed, but is seldom meant. A dry run and a real feed share it.
type Doubts struct {
	// Repeated counts the documents that replace an earlier one of the same feed.
	Repeated int
	// Dated counts the documents that have a time.
	Dated int

	seed          maphash.Seed
	ids           map[uint64]struct{}
	firstRepeated string
	labels        map[string]bool
	// spellings has the first label that was seen with each [labelKey].
	spellings map[string]string
	alike     []string
}

// NewDoubts returns the doubts about an empty feed.
func NewDoubts() *Doubts {
	return &Doubts{seed: maphash.MakeSeed(), ids: map[uint64]struct{}{}, labels: map[string]bool{}, spellings: map[string]string{}}
}

// See takes the feed's next valid line.
func (d *Doubts) See(line *document.Line) {
	if line.Time != document.NoTime {
		d.Dated++
	}
	for _, label := range line.Labels {
		d.seeLabel(label)
	}
	if line.ID == "" || line.Op == document.Relabel {
		return
	}
	id := maphash.String(d.seed, line.ID)
	switch _, seen := d.ids[id]; {
	case line.Op == document.Delete:
		delete(d.ids, id)
	case seen:
		if d.Repeated++; d.Repeated == 1 {
			d.firstRepeated = line.ID
		}
	case len(d.ids) < rememberedIDs:
		d.ids[id] = struct{}{}
	}
}

func (d *Doubts) seeLabel(label string) {
	if d.labels[label] || len(d.labels) >= rememberedLabels {
		return
	}
	d.labels[label] = true
	key := labelKey(label)
	if first, seen := d.spellings[key]; seen {
		d.alike = append(d.alike, fmt.Sprintf("%.60q and %.60q", first, label))
	} else {
		d.spellings[key] = label
	}
}

var (
	// A data frame writes whole numbers so when their column has a gap.
	wholeFloat = regexp.MustCompile(`^(-?\d+)\.0+$`)
	rounded    = regexp.MustCompile(`^\d[.,]\d+[Ee]\+\d+$`)
)

// labelKey is equal for labels that differ only in case, or as 1 and 1.0.
func labelKey(label string) string { return strings.ToLower(wholeFloat.ReplaceAllString(label, "$1")) }

// Warnings returns the doubts as sentences.
func (d *Doubts) Warnings() (warnings []string) {
	if d.Repeated > 0 {
		advice := "If the ids are not unique, use --id-field or --ignore-field."
		if rounded.MatchString(d.firstRepeated) {
			advice = "A spreadsheet has rounded the ids: export them as text, or leave them out with --ignore-field."
		}
		warnings = append(warnings, fmt.Sprintf("%s %s replaced an earlier one of this feed with the same id, the first being %.60q. %s",
			humanize.Comma(int64(d.Repeated)), english.PluralWord(d.Repeated, "document", ""), d.firstRepeated, advice))
	}
	if len(d.alike) > 0 {
		named := strings.Join(d.alike[:min(len(d.alike), namedLabels)], "; ")
		if more := len(d.alike) - namedLabels; more > 0 {
			named += fmt.Sprintf("; and %d more", more)
		}
		warnings = append(warnings, "These labels look alike, but are separate categories: "+named+". If they are one, spell them the same.")
	}
	return warnings
}
