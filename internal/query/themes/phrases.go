package themes

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// phrase is some terms that are often side by side, and how they are most often written.
type phrase struct {
	terms []string
	text  string
}

// run is a phrase that has been seen.
type run struct {
	terms     []string
	spellings map[string]int
	// settings holds the pairs of terms that it has stood between. A title that is quoted again and again has only one.
	settings map[[2]uint32]bool
}

// phrasesFor returns, for each of a theme's terms, the longest run of them that accounts for a good share of its
// uses, or the zero value. It reads the members' previews, which every corpus has.
func phrasesFor(terms []schema.GroupTerm, members []counts.Ref, analyzer *analysis.Analyzer) []phrase {
	const share, leastSettings, mostRead = 0.3, 4, 1000
	listed, runs := map[string]bool{}, map[string]*run{}
	for _, term := range terms {
		listed[term.Term] = true
	}
	var tokens []analysis.Token
	for _, ref := range members[:min(len(members), mostRead)] {
		tokens, _ = analyzer.ScanVisible(tokens[:0], []byte(ref.Document().Preview))
		for first := range tokens {
			noteRuns(runs, tokens, first, listed, analyzer)
		}
	}
	phrases := make([]phrase, len(terms))
	for i, term := range terms {
		best := runs[term.Term]
		if best == nil {
			continue
		}
		least := max(leastSettings, share*float64(len(best.settings)))
		for _, r := range runs {
			if float64(len(r.settings)) >= least && slices.Contains(r.terms, term.Term) &&
				cmp.Or(len(r.terms)-len(best.terms), len(r.settings)-len(best.settings), slices.Compare(best.terms, r.terms)) > 0 {
				best = r
			}
		}
		if len(best.terms) > 1 {
			phrases[i] = phrase{best.terms, commonest(best.spellings)}
		}
	}
	return phrases
}

var joints = map[analysis.Join]string{analysis.Space: " ", analysis.Hyphen: "-"}

// noteRuns counts the runs of up to three listed terms that begin at a token.
func noteRuns(runs map[string]*run, tokens []analysis.Token, first int, listed map[string]bool, analyzer *analysis.Analyzer) {
	const longest = 3
	neighbour := func(at int) uint32 {
		if at < 0 || at == len(tokens) {
			return math.MaxUint32
		}
		return tokens[at].Term
	}
	var (
		terms []string
		text  string
	)
	for i, token := range tokens[first:min(len(tokens), first+longest)] {
		term := analyzer.Term(token.Term)
		if i > 0 && token.Join == analysis.Break || !listed[term] {
			return
		}
		if terms = append(terms, strings.Clone(term)); i > 0 {
			text += joints[token.Join]
		}
		key := strings.Join(terms, " ")
		if text += analyzer.Form(token.Form); runs[key] == nil {
			runs[key] = &run{slices.Clone(terms), map[string]int{}, map[[2]uint32]bool{}}
		}
		runs[key].spellings[text]++
		runs[key].settings[[2]uint32{neighbour(first - 1), neighbour(first + i + 1)}] = true
	}
}

// commonest returns the spelling with the most uses. One in lower case counts for more, since titles capitalize every word.
func commonest(spellings map[string]int) (best string) {
	most := 0
	for text, uses := range spellings {
		if text == strings.ToLower(text) {
			uses *= 10
		}
		if uses > most || uses == most && text < best {
			best, most = text, uses
		}
	}
	return best
}
