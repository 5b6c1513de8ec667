package batch

import (
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/analysis"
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

// count returns a document's postings, in dst's memory.
//
// Whether a token is the first of its term, or of its form, cannot be predicted.
// So the loop always writes the new entry, and keeps it by adding 0 or 1 to a length.
func (d *dictionary) count(dst []bag.Posting, tokens []analysis.Token, analyzer *analysis.Analyzer) []bag.Posting {
	termCount, formCount := analyzer.Size()
	d.slots = append(d.slots, make([]termSlot, max(0, termCount-len(d.slots)))...)
	d.formUses = append(d.formUses, make([]uint32, max(0, formCount-len(d.formUses)))...)
	slots, formUses := d.slots, d.formUses
	room := min(len(tokens), formCount+1) // Each new entry has a form of its own, and one more is written in vain.
	postings, postingsEnd := withRoom(dst[:0], room), uint32(0)
	terms, termsEnd := withRoom(d.terms, room), uint32(len(d.terms))
	forms, formsEnd := withRoom(d.forms, room), uint32(len(d.forms))
	for _, token := range tokens {
		forms[formsEnd] = token
		formsEnd += oneIfZero(formUses[token.Form])
		formUses[token.Form]++

		slot := slots[token.Term]
		newTerm, newPosting := oneIfZero(slot.number), oneIfZero(slot.posting)
		terms[termsEnd] = token.Term
		termsEnd += newTerm
		slot.number |= termsEnd & -newTerm
		postings[postingsEnd] = bag.Posting{Term: slot.number - 1}
		postingsEnd += newPosting
		slot.posting |= postingsEnd & -newPosting
		postings[slot.posting-1].Count++
		slots[token.Term] = slot
	}
	d.terms, d.forms = terms[:termsEnd], forms[:formsEnd]
	return postings[:postingsEnd]
}

func withRoom[T any](items []T, more int) []T { return slices.Grow(items, more)[:len(items)+more] }

func oneIfZero(n uint32) uint32 { return uint32((uint64(n) - 1) >> 63) }

// packRuns appends the tokens of the document just counted that could be part of a
// phrase: those joined to the token before or after them.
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

// finish returns the batch's terms, and starts the next batch. The strings are
// found in a loop without branches, so that their reads from memory overlap.
func (d *dictionary) finish(analyzer *analysis.Analyzer) []Term {
	terms, shown := make([]Term, len(d.terms)), make([]uint32, len(d.terms))
	for _, token := range d.forms {
		at := d.slots[token.Term].number - 1
		if uses := d.formUses[token.Form]; uses > terms[at].Votes {
			shown[at], terms[at].Votes = token.Form, uses
		}
		d.formUses[token.Form] = 0
	}
	for i, id := range d.terms {
		terms[i].Term, terms[i].Display = analyzer.Term(id), analyzer.Form(shown[i])
		d.slots[id] = termSlot{}
	}
	for i, term := range terms {
		if term.Display == term.Term {
			terms[i].Display = ""
		}
	}
	d.terms, d.forms = d.terms[:0], d.forms[:0]
	return terms
}
