package lsi

import (
	"math"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// Negligible is the size of a loading or a cosine that rounding alone can give.
const Negligible = 1e-5

// TermScore is a term, by its id, with its loading or its cosine.
type TermScore struct {
	Term  uint32
	Score float64
}

// TermList says which terms a list shows. Terms that the snapshot has lost are never shown.
type TermList struct {
	// Top is the length of the list; 0 means all.
	Top int
	// Hide, if not nil, leaves terms out.
	Hide func(term uint32) bool
	// Tie, if not nil, orders terms of equal score.
	Tie func(a, b uint32) int
}

// Topic is one dimension.
type Topic struct {
	ID            uint32
	SingularValue float64
	// Positive and Negative hold the terms at its two ends, strongest first.
	Positive, Negative []TermScore
}

// Topics returns the strongest terms of the dimensions from first up to end, counted from 0.
func (s *Space) Topics(list TermList, first, end int) []Topic {
	positive, negative := make([]*topk.List, end-first), make([]*topk.List, end-first)
	for j := range positive {
		positive[j], negative[j] = s.newList(list), s.newList(list)
	}
	// floors holds the least size that could enter either list of a topic, so one comparison skips most loadings.
	loadings, floors := s.loadings(), make([]float64, end-first)
	for column := range s.ids {
		if !s.shows(list, column) {
			continue
		}
		for j, loading := range loadings.Row(column)[first:end] {
			if size := math.Abs(float64(loading)); size >= floors[j] && size > Negligible {
				positive[j].Add(column, float64(loading))
				negative[j].Add(column, -float64(loading))
				floors[j] = min(positive[j].Floor(), negative[j].Floor())
			}
		}
	}
	topics := make([]Topic, end-first)
	for j := range topics {
		topics[j] = Topic{
			ID: s.TopicIDs[first+j], SingularValue: s.SingularValues[first+j],
			Positive: s.termScores(positive[j], 1), Negative: s.termScores(negative[j], -1),
		}
	}
	return topics
}

// TermVector returns a column's coordinates: its row of V·Σ.
func (m *Model) TermVector(column int) []float32 {
	return m.termVector(make([]float32, m.Rank()), column)
}

func (m *Model) termVector(dst []float32, column int) []float32 {
	for j, loading := range m.loadings().Row(column) {
		dst[j] = loading * float32(m.SingularValues[j])
	}
	return dst
}

// Related returns the other terms whose vectors are most like this one's, given how many documents hold each. It is
// false if the term has no column, or lies outside the space. A term in n documents, beside this one in m, scores
//
//	cosine · n/(n + √m)
//
// A rare term's vector is only that of its few documents, and so looks like that of every word in them. The factor
// discounts such thin evidence, and does so less for a term that is rare itself, whose true neighbours are rare too.
func (s *Space) Related(term uint32, list TermList, holders func(term uint32) uint32) ([]TermScore, bool) {
	own, ok := s.Column(term)
	if !ok {
		return nil, false
	}
	inside := func(column int, length float64) bool {
		return s.Energy[column] > 0 && length > minReach*math.Sqrt(float64(s.Energy[column]))
	}
	target := s.TermVector(own)
	targetLength := norm(target)
	if !inside(own, targetLength) {
		return nil, false
	}
	doubt := math.Sqrt(float64(holders(term)))
	best, other := s.newList(list), make([]float32, s.Rank())
	for column := range s.ids {
		if column == own || !s.shows(list, column) {
			continue
		}
		if length := norm(s.termVector(other, column)); inside(column, length) {
			if cosine := float64(linalg.Dot(target, other)) / (targetLength * length); cosine > Negligible {
				evidence := float64(holders(s.ids[column]))
				best.Add(column, min(cosine, 1)*evidence/(evidence+doubt))
			}
		}
	}
	return s.termScores(best, 1), true
}

func (s *Space) shows(list TermList, column int) bool {
	return s.ids[column] != bag.NoTerm && (list.Hide == nil || !list.Hide(s.ids[column]))
}

func (s *Space) newList(list TermList) *topk.List {
	if list.Tie == nil {
		return topk.New(list.Top, nil)
	}
	return topk.New(list.Top, func(a, b int) int { return list.Tie(s.ids[a], s.ids[b]) })
}

func (s *Space) termScores(columns *topk.List, sign float64) []TermScore {
	best := columns.Best()
	scores := make([]TermScore, len(best))
	for i, entry := range best {
		scores[i] = TermScore{Term: s.ids[entry.Item], Score: sign * entry.Score}
	}
	return scores
}
