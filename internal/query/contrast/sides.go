package contrast

import (
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/schema"
)

// side counts some documents, and those of them that hold each term.
type side struct {
	documents int
	holders   []uint32 // by term id
}

// sideOf reads the documents' postings, or those of all the others if they are fewer.
func sideOf(s *counts.Snapshot, documents *counts.Documents) side {
	if 2*documents.Len() > s.Documents.Len() {
		return sideOf(s, s.Documents.Without(documents)).rest(s)
	}
	counted := side{documents.Len(), make([]uint32, s.Terms.Slots())}
	var postings []bag.Posting
	for ref := range documents.All() {
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			counted.holders[p.Term]++
		}
	}
	return counted
}

// rest returns the side of all the other documents.
func (d side) rest(s *counts.Snapshot) side {
	rest := side{s.Documents.Len() - d.documents, make([]uint32, len(d.holders))}
	for id, sums := range s.Terms.All() {
		rest.holders[id] = sums.Documents - d.holders[id]
	}
	return rest
}

func compare(terms *counts.Terms, ours, theirs side, top int, hidden map[uint32]bool) *schema.Contrast {
	ranked := func(own, other side) (list []schema.ContrastTerm) {
		best := topk.New(top, func(a, b int) int { return strings.Compare(terms.Name(uint32(a)).Term, terms.Name(uint32(b)).Term) })
		for id, holders := range own.holders {
			if score := aizawa.Contrast(holders, other.holders[id], own.documents, other.documents); score >= best.Floor() && !hidden[uint32(id)] {
				best.Add(id, score)
			}
		}
		for _, entry := range best.Best() {
			name := terms.Name(uint32(entry.Item))
			list = append(list, schema.ContrastTerm{
				Term: name.Term, Display: name.Display, Score: entry.Score, Documents: ours.holders[entry.Item], AgainstDocuments: theirs.holders[entry.Item],
			})
		}
		return list
	}
	reply := &schema.Contrast{Documents: ours.documents, AgainstDocuments: theirs.documents, More: ranked(ours, theirs), Less: ranked(theirs, ours)}
	switch {
	case ours.documents == 0:
		reply.Reason = "the filter chooses no document"
	case theirs.documents == 0:
		reply.Reason = "the other side has no document"
	case len(reply.More)+len(reply.Less) == 0:
		reply.Reason = "every term has the same share of both sides"
	}
	return reply
}
