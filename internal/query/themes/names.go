package themes

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/schema"
)

const (
	termsKept, wordsInName = 3 * groups.TermsListed, 3
	// A term describes a theme only if it is this much the documents' own, and this many times as common there as in all.
	leastOwnness, leastLift = 0.45, 1.8
)

// describe ranks each theme's terms by Eq. 19, with the theme as one document that has a term
// as many times as its members hold it. matrix has a row for each of the sample.
func (m *Model) describe(sample []counts.Ref, matrix *linalg.CSR, own []float32, f fitting) {
	rows, assign := make([][]int, len(m.themes)), m.assigner(f.snapshot.Terms)
	for row, ref := range sample {
		if a := assign(ref); a.place != 0 {
			rows[a.place-1] = append(rows[a.place-1], row)
		}
	}
	holders, within := make([]uint64, matrix.Cols), make([]uint64, matrix.Cols)
	for _, column := range matrix.Index {
		holders[column]++
	}
	for i := range m.themes {
		clear(within)
		members, size, total := make([]counts.Ref, len(rows[i])), uint64(0), uint64(len(matrix.Index))
		for at, row := range rows[i] {
			columns, _ := matrix.Row(row)
			members[at], size = sample[row], size+uint64(len(columns))
			for _, column := range columns {
				within[column]++
			}
		}
		var best []topk.Entry
		// The only theme, or one of a text many times over, has no such terms, and takes its commonest.
		for _, choosy := range []bool{true, false} {
			ranked := topk.New(termsKept, func(a, b int) int { return strings.Compare(m.terms[a], m.terms[b]) })
			for column, count := range within {
				information := aizawa.CellInformation(count, holders[column], size, total)
				if !choosy {
					information = max(information, 0) + 1/float64(total)
				}
				if count > 0 && groups.Readable(m.terms[column]) && (!choosy || own[column] >= leastOwnness && information >= math.Log(leastLift)) {
					ranked.Add(column, float64(count)/float64(total)*information)
				}
			}
			if best = ranked.Best(); len(best) >= wordsInName {
				break
			}
		}
		for _, entry := range best {
			id, _ := f.snapshot.Terms.ID(m.terms[entry.Item])
			m.themes[i].terms = append(m.themes[i].terms, schema.GroupTerm{Term: m.terms[entry.Item], Display: f.snapshot.Terms.Name(id).Display, Score: entry.Score})
		}
		m.themes[i].phrases = phrasesFor(m.themes[i].terms, members, f.analyzer)
	}
}

// shown returns a theme's name and its listed terms, made of the terms that show accepts.
func (t *theme) shown(show func(term string) bool) (name string, terms []schema.GroupTerm) {
	var (
		parts []string
		named = map[string]bool{}
	)
	terms = []schema.GroupTerm{}
	for i, term := range t.terms {
		if !show(term.Term) || len(terms) == groups.TermsListed {
			continue
		}
		if terms = append(terms, term); len(parts) == wordsInName || named[term.Term] {
			continue
		}
		part := phrase{[]string{term.Term}, term.Display}
		if p := t.phrases[i]; p.text != "" && !slices.ContainsFunc(p.terms, func(term string) bool { return named[term] || !show(term) }) {
			part = p
		}
		parts = append(parts, part.text)
		for _, term := range part.terms {
			named[term] = true
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no words to name it by"), terms
}
