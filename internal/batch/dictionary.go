package batch

import (
	"github.com/fqstream/fqstream/internal/analysis"
	"github.com/fqstream/fqstream/internal/bag"
)

// dictionary numbers the terms of the batch being counted. It indexes arrays
// by the analyzer's ids, so that counting a token hashes nothing.
type dictionary struct {
	slots    []termSlot // by the analyzer's term id
	formUses []uint32   // by the analyzer's form id

	terms []uint32         // the analyzer's ids, in the batch's order
	forms []analysis.Token // each form that the batch uses, once
}

// termSlot's zero value is a term that the batch has not used.
type termSlot struct {
	number  uint32 // 1 + the term's index in the batch
	posting uint32 // 1 + its index in the current document's postings
}

// count appends a document's postings to dst, which must be empty.
func (d *dictionary) count(dst []bag.Posting, tokens []analysis.Token, analyzer *analysis.Analyzer) []bag.Posting {
	terms, forms := analyzer.Size()
	d.slots = append(d.slots, make([]termSlot, max(0, terms-len(d.slots)))...)
	d.formUses = append(d.formUses, make([]uint32, max(0, forms-len(d.formUses)))...)
	for _, token := range tokens {
		if d.formUses[token.Form]++; d.formUses[token.Form] == 1 {
			d.forms = append(d.forms, token)
		}
		slot := &d.slots[token.Term]
		if slot.posting != 0 {
			dst[slot.posting-1].Count++
			continue
		}
		if slot.number == 0 {
			d.terms = append(d.terms, token.Term)
			slot.number = uint32(len(d.terms))
		}
		dst = append(dst, bag.Posting{Term: slot.number - 1, Count: 1})
		slot.posting = uint32(len(dst))
	}
	return dst
}

// packRuns appends the tokens of the document just counted that have a neighbour.
func (d *dictionary) packRuns(dst []byte, tokens []analysis.Token, analyzer *analysis.Analyzer) []byte {
	for i, token := range tokens {
		if token.Join != analysis.Break || i+1 < len(tokens) && tokens[i+1].Join != analysis.Break {
			dst = bag.PackWord(dst, d.slots[token.Term].posting-1, uint8(token.Join), analyzer.Term(token.Term), analyzer.Form(token.Form))
		}
	}
	return dst
}

func (d *dictionary) endDocument(postings []bag.Posting) {
	for _, p := range postings {
		d.slots[d.terms[p.Term]].posting = 0
	}
}

// finish returns the batch's terms, and starts the next batch.
func (d *dictionary) finish(analyzer *analysis.Analyzer) []Term {
	terms := make([]Term, len(d.terms))
	for _, token := range d.forms {
		term := &terms[d.slots[token.Term].number-1]
		if uses := d.formUses[token.Form]; uses > term.Votes {
			term.Display, term.Votes = analyzer.Form(token.Form), uses
		}
		d.formUses[token.Form] = 0
	}
	for i, id := range d.terms {
		terms[i].Term = analyzer.Term(id)
		d.slots[id] = termSlot{}
	}
	d.terms, d.forms = d.terms[:0], d.forms[:0]
	return terms
}
