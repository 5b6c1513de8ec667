package filter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
)

// mostNotes bounds a warning's length, and the work of finding near spellings for it.
const mostNotes = 4

func (c *Choice) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(c.notes) < mostNotes && !slices.Contains(c.notes, text) {
		c.notes = append(c.notes, text)
	}
}

// Warning says where the filter may not mean what was intended, or is empty. A word or name that no document
// has is no error, since one may have it later. To tell that of a name, it may have to read every document's.
func (c *Choice) Warning() string {
	noted := &Choice{notes: slices.Clone(c.notes)}
	terms, known := c.corpus.Snapshot.Terms, map[string]*names{}
	for _, clause := range c.fields {
		if clause.matched.Load() || len(noted.notes) == mostNotes {
			continue
		}
		field, wanted := clause.field, clause.wanted()
		if key, isMeta := strings.CutPrefix(field, meta); isMeta {
			field, wanted = meta, counts.Wanted{Name: key}
		}
		if known[field] == nil {
			known[field] = c.corpus.namesOf(field)
		}
		if !known[field].include(wanted) {
			noted.note("no document has %s%s", describe(field, wanted), offer(nearest(wanted.Name, maps.Keys(known[field].seen))))
		}
	}
	for _, word := range c.Words {
		if len(word.Finds) == 0 && len(noted.notes) < mostNotes {
			noted.note("no document has the word %.60q%s", word.Form, offer(Suggest(terms, []Word{word})))
		}
	}
	return strings.Join(noted.notes, "; ")
}

func describe(field string, wanted counts.Wanted) string {
	switch field {
	case meta:
		return fmt.Sprintf("the key %.60q in its meta", wanted.Name)
	case Predicted:
		field = "predicted label"
	}
	switch {
	case !wanted.Prefix:
		return fmt.Sprintf("the %s %.60q", field, wanted.Name)
	case wanted.Name == "":
		return "a " + field
	}
	return fmt.Sprintf("a %s that begins with %.60q", field, wanted.Name)
}

func offer(near []string) string {
	if len(near) == 0 {
		return ""
	}
	for i := range near {
		near[i] = fmt.Sprintf("%.60q", near[i])
	}
	return " (did you mean " + strings.Join(near, " or ") + "?)"
}

// names holds the values of a field, or the keys of meta, that have been read so far.
type names struct {
	seen map[string]bool
	// The documents from nextRow on have not been read.
	documents *counts.Documents
	values    Values
	nextRow   uint64
}

func (c Corpus) namesOf(field string) *names {
	n := &names{seen: map[string]bool{}, documents: c.Snapshot.Documents, values: c.Values(field)}
	if model := c.Models[field]; model.Names != nil {
		n.documents = new(counts.Documents)
		for _, name := range model.Names {
			n.seen[name] = true
		}
	} else if field == meta {
		var (
			reader metaReader
			buffer []byte
		)
		n.values = func(ref counts.Ref, dst []string) []string {
			buffer = ref.Meta(buffer[:0])
			return reader.keys(dst, buffer)
		}
	}
	return n
}

// include reads on until it meets a wanted name. It gives up, and says yes, if the names are too many to hold.
func (n *names) include(wanted counts.Wanted) bool {
	const mostNames = 100_000
	for name := range n.seen {
		if wanted.Is(name) {
			return true
		}
	}
	var values []string
	for ref := range n.documents.From(n.nextRow) {
		values, n.nextRow = n.values(ref, values[:0]), ref.Row()+1
		for _, name := range values {
			n.seen[name] = true
		}
		if slices.ContainsFunc(values, wanted.Is) || len(n.seen) > mostNames {
			return true
		}
	}
	return false
}

// NearLabels returns a clause that offers those of the labels that are spelt like one. It is empty if none is, or if one is the same.
func NearLabels(labels []string, label string) string {
	if slices.Contains(labels, label) {
		return ""
	}
	return offer(nearest(label, slices.Values(labels)))
}
