package counts

import (
	"fmt"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// maxProblems bounds a report, since one cause can make every term differ.
const maxProblems = 20

// Recount is what a checkpoint's postings add up to.
type Recount struct {
	Documents, Terms, Tokens uint64
	// Problems holds the first few ways in which the checkpoint says otherwise.
	Problems []string
}

// Verify counts a checkpoint's live postings from nothing, and compares the result
// with the sums and the tally that were kept up step by step. They must be equal to the last bit.
func Verify(checkpoint Checkpoint) Recount {
	var r Recount
	terms, err := new(Terms).With(checkpoint.TermParts, checkpoint.Tally.TermSlots)
	if err != nil {
		r.problem("the term table is %v", err)
		return r
	}
	sums, categories := r.countDocuments(new(Documents).With(checkpoint.Segments), terms.Slots())
	r.compareTerms(terms, sums)
	r.compareTotal("documents", checkpoint.Tally.Documents, r.Documents)
	r.compareTotal("terms", checkpoint.Tally.Terms, r.Terms)
	r.compareTotal("tokens", checkpoint.Tally.Tokens, r.Tokens)
	r.compareTotal("categories", checkpoint.Tally.Categories, categories)
	return r
}

func (r *Recount) problem(format string, args ...any) {
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	}
}

func (r *Recount) countDocuments(documents *Documents, termSlots int) (sums []Sums, categories uint64) {
	sums = make([]Sums, termSlots)
	ids, labels := map[string]bool{}, map[string]bool{}
	var postings []bag.Posting
	for ref := range documents.All() {
		if ids[ref.ID()] {
			r.problem("document %q is live twice", ref.ID())
		}
		ids[ref.ID()] = true
		for _, label := range ref.Labels(nil) {
			labels[label] = true
		}
		postings = ref.Postings(postings[:0])
		tokens, length := uint64(0), LengthOf(ref.Tokens())
		for _, p := range postings {
			if tokens += uint64(p.Count); int(p.Term) < termSlots {
				sums[p.Term].Add(uint64(p.Count), length)
			} else {
				r.problem("document %q has term id %d, in a table of %d", ref.ID(), p.Term, termSlots)
			}
		}
		if tokens != ref.Tokens() {
			r.problem("document %q has a length of %d, and postings that add up to %d", ref.ID(), ref.Tokens(), tokens)
		}
		r.Documents, r.Tokens = r.Documents+1, r.Tokens+tokens
	}
	return sums, uint64(len(labels))
}

func (r *Recount) compareTerms(stored *Terms, recounted []Sums) {
	for id, want := range recounted {
		term, has := stored.Name(uint32(id)).Term, stored.Sums(uint32(id))
		if has != want {
			r.problem("term %q has frequency %d, %d documents and S %g; its postings give %d, %d and %g",
				term, has.Frequency, has.Documents, has.S(), want.Frequency, want.Documents, want.S())
		}
		if want.Documents == 0 {
			continue
		}
		r.Terms++
		if named, _ := stored.ID(term); has == want && (term == "" || int(named) != id) {
			r.problem("term id %d has no name of its own: it is %q", id, term)
		}
	}
}

func (r *Recount) compareTotal(what string, stored, recounted uint64) {
	if stored != recounted {
		r.problem("the manifest has %d %s, and the recount %d", stored, what, recounted)
	}
}
