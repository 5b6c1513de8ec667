package keyphrase

import (
	"cmp"
	"math"
	"slices"

	"github.com/fqstream/fqstream/schema"
)

// These were chosen on Inspec's training and validation abstracts.
const (
	// headStart is added to a phrase's place, so that the very first words do not outweigh all others.
	headStart = 10
	// repeatFactor lowers a phrase whose terms are all in a better one.
	repeatFactor = 0.5
	// singleFactor lowers a phrase of one term.
	singleFactor = 0.2
	// compoundFactor replaces it in the languages that write "savings account" as one word.
	compoundFactor = 0.6
)

var compounding = []string{"da", "de", "fi", "hu", "nl", "no", "sv"}

// IDF returns the weight of a term that is in some of a corpus's documents: ln((documents + 1) / (holders + ½)). It is always positive.
func IDF(holders, documents uint64) float64 {
	return math.Log((float64(documents) + 1) / (float64(holders) + 0.5))
}

type ranked struct {
	*phrase
	score float64
}

// Best returns a document's best phrases: at most top of them, or all if that is 0. A phrase scores
//
//	Σ √tf · idf(term) × √(count / (first + 10))
//
// where tf counts the term in the document, count the phrase, and first the words before it. A phrase is left out if idf gives one of its terms 0.
func (e *Extractor) Best(title, body []byte, top int, idf func(term string) float64) []schema.Keyphrase {
	e.find(title, body)
	list := make([]ranked, 0, len(e.phrases))
	for i := range e.phrases {
		if score := e.score(&e.phrases[i], idf); score > 0 {
			list = append(list, ranked{&e.phrases[i], score})
		}
	}
	order := func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.first, b.first)) }
	slices.SortFunc(list, order)
	top = min(cmp.Or(top, len(list)), len(list))
	list = lowerRepeats(list, top)
	slices.SortFunc(list, order)
	best := make([]schema.Keyphrase, top)
	for i := range best {
		best[i] = schema.Keyphrase{Text: e.written(list[i].run), Score: list[i].score}
	}
	return best
}

func (e *Extractor) score(p *phrase, idf func(string) float64) (score float64) {
	for _, id := range p.terms.all() {
		use := &e.terms[id]
		if use.weight == 0 {
			if use.weight = math.Sqrt(float64(use.count)) * idf(e.words.Term(id)); use.weight == 0 {
				return 0
			}
		}
		score += use.weight
	}
	switch {
	case p.terms.n > 1 || p.run[0].pair && p.count > 1:
	case slices.Contains(compounding, e.language):
		score *= compoundFactor
	default:
		score *= singleFactor
	}
	return score * math.Sqrt(float64(p.count)/float64(p.first+headStart))
}

// lowerRepeats applies repeatFactor to a list that has the best first. It returns as much of the list as could then be among the top.
func lowerRepeats(list []ranked, top int) []ranked {
	// A phrase that holds all of another's terms holds its first, so only those phrases are tried.
	holders := map[uint32][]*phrase{}
	for i := range list {
		if top == 0 {
			return list[:i]
		}
		terms := list[i].terms.all()
		holdsAll := func(better *phrase) bool {
			return !slices.ContainsFunc(terms, func(id uint32) bool { return !slices.Contains(better.terms.all(), id) })
		}
		if slices.ContainsFunc(holders[terms[0]], holdsAll) {
			list[i].score *= repeatFactor
			continue
		}
		for _, id := range terms {
			holders[id] = append(holders[id], list[i].phrase)
		}
		top--
	}
	return list
}
