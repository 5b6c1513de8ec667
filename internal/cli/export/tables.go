package export

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Documents has a row for each live document, in the order of their writing. find gives the texts.
func Documents(header schema.Header, snapshot *counts.Snapshot, find func(counts.Ref) (counts.Text, bool, error)) Table {
	type withText struct {
		counts.Document
		text    counts.Text
		hasText bool
	}
	type row = *withText
	var err error
	rows := func(yield func(row) bool) {
		for ref := range snapshot.Documents.All() {
			d := &withText{Document: ref.Document()}
			if d.text, d.hasText, err = find(ref); err != nil || !yield(d) {
				return
			}
		}
	}
	table := newTable(header, map[string]string{"table": "documents"}, rows,
		text("id", func(d row) string { return d.ID }),
		moment("time", func(d row) (int64, bool) { return d.Time, d.Time != document.NoTime }),
		texts("labels", func(d row) []string { return d.Labels }),
		texts("tags", func(d row) []string { return d.Tags }),
		integer("tokens", func(d row) uint64 { return uint64(d.Tokens) }),
		text("preview", func(d row) string { return d.Preview }),
		rawJSON("meta", func(d row) string { return d.Meta }),
		keptText("title", func(d row) ([]byte, bool) { return d.text.Title, d.hasText }),
		keptText("text", func(d row) ([]byte, bool) { return d.text.Body, d.hasText }))
	table.failure = &err
	return table
}

// Terms has a row for each term that some document holds.
func Terms(header schema.Header, snapshot *counts.Snapshot) Table {
	terms := snapshot.Terms
	ids := func(yield func(uint32) bool) {
		for id := range terms.All() {
			if !yield(id) {
				return
			}
		}
	}
	return newTable(header, map[string]string{"table": "terms"}, ids,
		text("term", func(id uint32) string { return terms.Name(id).Term }),
		text("display", func(id uint32) string { return terms.Name(id).Display }),
		integer("frequency", func(id uint32) uint64 { return terms.Sums(id).Frequency }),
		integer("documents", func(id uint32) uint64 { return uint64(terms.Sums(id).Documents) }))
}

// Counts has a row for each term of each document.
func Counts(header schema.Header, snapshot *counts.Snapshot) Table {
	type cell struct {
		id string
		bag.Posting
	}
	cells := func(yield func(cell) bool) {
		var postings []bag.Posting
		for ref := range snapshot.Documents.All() {
			id := ref.ID()
			postings = ref.Postings(postings[:0])
			for _, posting := range postings {
				if !yield(cell{id, posting}) {
					return
				}
			}
		}
	}
	return newTable(header, map[string]string{"table": "counts"}, cells,
		text("id", func(c cell) string { return c.id }),
		text("term", func(c cell) string { return snapshot.Terms.Name(c.Term).Term }),
		integer("count", func(c cell) uint64 { return uint64(c.Count) }))
}

// Groups has a row for each document that has a theme, or a story. values gives its id.
func Groups(header schema.Header, name, field string, documents *counts.Documents, values filter.Values) Table {
	type member struct {
		counts.Ref
		group uint64
	}
	members := func(yield func(member) bool) {
		var ids []string
		for ref := range documents.All() {
			if ids = values(ref, ids[:0]); len(ids) > 0 {
				group, _ := strconv.ParseUint(ids[0], 10, 64) // It was written from a number.
				if !yield(member{ref, group}) {
					return
				}
			}
		}
	}
	return newTable(header, map[string]string{"table": name}, members, text("id", member.ID), integer(field, func(m member) uint64 { return m.group }))
}

// Vectors has a row for each document or term, and a column for each topic.
func Vectors(vectors *schema.Vectors) Table {
	name, key := "document-vectors", "id"
	if vectors.Of == schema.VectorsOfTerms {
		name, key = "term-vectors", "term"
	}
	columns := []column[schema.Vector]{text(key, func(v schema.Vector) string { return v.ID })}
	for i, topic := range vectors.Topics {
		columns = append(columns, float(fmt.Sprintf("topic_%d", topic), func(v schema.Vector) float32 { return v.Values[i] }))
	}
	about := map[string]string{"table": name, "model_as_of": strconv.FormatUint(vectors.ModelAsOf, 10)}
	return newTable(vectors.Header, about, slices.Values(vectors.Vectors), columns...)
}
