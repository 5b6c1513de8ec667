package phrases

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

const (
	// phraseBytes is about what a listed phrase takes, with the vote on its spelling.
	phraseBytes = 256
	mostPhrases = 4_000_000
)

// Table keeps a corpus's pairs from one snapshot to the next. The zero
// value is empty. It is not for concurrent use, and snapshots must come in order.
type Table struct {
	pairs   counts.Pairs
	counted counts.Documents
}

// Phrases ranks pairs of terms by √f times Eq. 19's logarithm over word × next
// word. The root lets tightly bound pairs compete with merely frequent ones.
func (t *Table) Phrases(snapshot *counts.Snapshot, analyzer *analysis.Analyzer, q schema.PhrasesQuery) (*schema.Phrases, error) {
	top, err := query.Top(q.List)
	if err != nil {
		return nil, err
	}
	pairs := &t.pairs
	pairs.Change(snapshot.Documents.AddedSince(&t.counted), snapshot.Documents.RemovedSince(&t.counted), snapshot.Terms.Slots())
	t.counted = *snapshot.Documents
	if query.Listed(q.List, uint64(len(pairs.Counts))) > mostPhrases {
		return nil, schema.Errorf(schema.CodeTooLarge, "that is over %d phrases, which is the limit: lower top", mostPhrases)
	}

	terms := snapshot.Terms
	name := func(pair counts.Pair) string { return terms.Name(pair.First).Term + " " + terms.Name(pair.Second).Term }
	candidates, best := bestPairs(pairs, query.Excluded(snapshot.Terms, analyzer, q.ExcludeTerms), top, name)
	reply, votes := &schema.Phrases{Terms: []schema.Phrase{}}, map[counts.Pair]*spellingVote{}
	for _, entry := range best {
		pair := candidates[entry.Item]
		reply.Terms = append(reply.Terms, schema.Phrase{Term: name(pair), Score: entry.Score, Frequency: pairs.Counts[pair]})
		votes[pair] = &spellingVote{wanted: min(pairs.Counts[pair], spellingSample)}
	}
	countVotes(votes, snapshot.Documents.All(), terms)
	for at, entry := range best {
		reply.Terms[at].Display = votes[candidates[entry.Item]].winner()
	}
	return reply, nil
}

// bestPairs returns the top pairs, each as its place among the candidates.
func bestPairs(pairs *counts.Pairs, hidden map[uint32]bool, top int, name func(counts.Pair) string) (candidates []counts.Pair, best []topk.Entry) {
	list := topk.Signed(top, func(a, b int) int { return strings.Compare(name(candidates[a]), name(candidates[b])) })
	logTotal := math.Log(float64(pairs.Total))
	for pair, count := range pairs.Counts {
		// The logarithm cannot pass ln F, which soon rules out the millions of rare pairs.
		weight := math.Sqrt(float64(count))
		if weight*logTotal < list.Floor() || hidden[pair.First] || hidden[pair.Second] {
			continue
		}
		if score := weight * aizawa.CellInformation(count, pairs.AsFirst[pair.First], pairs.AsSecond[pair.Second], pairs.Total); score >= list.Floor() {
			candidates = append(candidates, pair)
			list.Add(len(candidates)-1, score)
		}
	}
	return candidates, list.Best()
}

// spellingSample is how many of a phrase's occurrences choose its display form.
const spellingSample = 25

type spellingVote struct {
	wanted uint64
	cast   []string
}

// winner returns the commonest spelling, and of those the first in byte order.
func (v *spellingVote) winner() (spelling string) {
	slices.Sort(v.cast)
	for start, most, i := 0, 0, 0; i < len(v.cast); i++ {
		if v.cast[i] != v.cast[start] {
			start = i
		}
		if i-start >= most {
			spelling, most = v.cast[i], i-start+1
		}
	}
	return spelling
}

// countVotes reads documents until every phrase has been seen as often as it wants.
func countVotes(votes map[counts.Pair]*spellingVote, documents iter.Seq[counts.Ref], terms *counts.Terms) {
	var reader counts.PairReader
	begins := make([]bool, terms.Slots())
	for pair := range votes {
		begins[pair.First] = true
	}
	open := len(votes)
	for ref := range documents {
		if open == 0 {
			return
		}
		for pair, words := range reader.Of(ref) {
			if !begins[pair.First] {
				continue
			}
			if vote := votes[pair]; vote != nil && vote.wanted > 0 {
				vote.cast = append(vote.cast, spell(words, terms.Name(pair.First).Term, terms.Name(pair.Second).Term))
				if vote.wanted--; vote.wanted == 0 {
					open--
				}
			}
		}
	}
}

var joiners = [...]string{analysis.Space: " ", analysis.Hyphen: "-", analysis.Touching: ""}

func spell(words []bag.Word, first, second string) string {
	return string(words[1].AppendForm(append(words[0].AppendForm(nil, first), joiners[words[1].Join]...), second))
}
