package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

func (c *Classifier) explain(text reading, v verdict, terms int) *Explanation {
	top := topk.Of(v.scores, 2, nil)
	e := &Explanation{Label: c.counts.categories[top[0]].Label}
	if len(top) > 1 {
		e.Rival = c.counts.categories[top[1]].Label
	}
	g := gathering{text: text, places: map[string]int{}, termPlaces: map[uint32]int{}}
	for side, category := range top {
		for _, p := range text.known {
			g.add(side, g.ofTerm(p.Term, p.Count), v.weight(p, category))
		}
		if v.aided != nil {
			v.aided(category, func(aid int, u use, weight float64) { g.add(side, g.ofUse(aid, u), weight) })
		}
	}
	lead := func(e Evidence) float64 { return e.Weight - e.RivalWeight }
	slices.SortFunc(g.evidence, func(a, b Evidence) int {
		return cmp.Or(cmp.Compare(math.Abs(lead(b)), math.Abs(lead(a))), cmp.Compare(a.Term, b.Term), cmp.Compare(a.Words.Stem, b.Words.Stem))
	})
	e.Terms = g.evidence[:min(terms, len(g.evidence))]
	slices.SortStableFunc(e.Terms, func(a, b Evidence) int { return cmp.Compare(lead(b), lead(a)) })
	return e
}

// gathering sums weights by what a reader would recognize: a word has those of its term and of its spelling.
type gathering struct {
	text     reading
	evidence []Evidence
	// places finds evidence by its stems, and termPlaces by its term.
	places     map[string]int
	termPlaces map[uint32]int
}

func (g *gathering) add(side, place int, weight float64) {
	if side == 0 {
		g.evidence[place].Weight += weight
	} else {
		g.evidence[place].RivalWeight += weight
	}
}

func (g *gathering) ofTerm(term, count uint32) int {
	place, found := g.termPlaces[term]
	if !found {
		place = len(g.evidence)
		g.termPlaces[term], g.evidence = place, append(g.evidence, Evidence{Term: term, Count: count})
		if len(g.text.Words) > 0 {
			g.places[g.text.Name(term)] = place
		}
	}
	return place
}

func (g *gathering) ofUse(aid int, u use) int {
	if aid == latentAid {
		return g.ofTerm(g.text.Postings[u.at].Term, u.count)
	}
	// A pair with one of the text's ends counts for its one word.
	words := g.text.Words
	word, count := words[min(u.at, len(words)-1)], u.count
	if u.feature>>blockShift == pairBlock && u.at > 0 && u.at < len(words) {
		word = Word{words[u.at-1].Stem + " " + word.Stem, words[u.at-1].Form + " " + word.Form}
	}
	place, found := g.places[word.Stem]
	if !found { // The block of words comes first, so count is the word's own.
		place = len(g.evidence)
		g.places[word.Stem], g.evidence = place, append(g.evidence, Evidence{Term: bag.NoTerm, Words: word, Count: count})
	}
	return place
}
