package retrieval

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// matches has, for each segment, the scores of the documents that hold a term of a query.
type matches []rowScores

// rowScores is empty if no row of its segment has a score.
type rowScores struct {
	// rows is padded with zeros to a whole number of tiles.
	rows []float64
	// tops holds each tile's highest score, so that most tiles need not be read again.
	tops    []float64
	holders int
}

// reset gives so many rows a score of 0.
func (r *rowScores) reset(rows int) {
	rows = (rows + linalg.TileRows - 1) / linalg.TileRows * linalg.TileRows
	r.rows, r.tops, r.holders = slices.Grow(r.rows[:0], rows)[:rows], r.tops[:0], 0
	clear(r.rows)
}

func (r *rowScores) tile(i int) *[linalg.TileRows]float64 {
	return (*[linalg.TileRows]float64)(r.rows[i*linalg.TileRows:])
}

// survey finds the tops, and counts the positive scores.
func (r *rowScores) survey() {
	for tile := range len(r.rows) / linalg.TileRows {
		// Positive floats are in the order of their bits, and integers need no branch that could be mispredicted.
		var top, positives int64
		for scores := r.tile(tile)[:]; len(scores) >= 4; scores = scores[4:] {
			a, b, c, d := bitsOf(scores[0]), bitsOf(scores[1]), bitsOf(scores[2]), bitsOf(scores[3])
			top = max(top, max(max(a, b), max(c, d)))
			positives -= -a>>63 + -b>>63 + -c>>63 + -d>>63
		}
		r.tops, r.holders = append(r.tops, math.Float64frombits(uint64(top))), r.holders+int(positives)
	}
}

func bitsOf(score float64) int64 { return int64(math.Float64bits(score)) }

// countShown returns how many of the rows with a score a segment does not hide.
func (r *rowScores) countShown(segment *Segment) (shown int) {
	if segment.Hidden == nil {
		return r.holders
	}
	for row, score := range r.rows {
		if score > 0 && !segment.Hidden(row) {
			shown++
		}
	}
	return shown
}

// bestShown returns the best matches that are not hidden.
func (s *Searcher) bestShown(all matches, limit int) []topk.Entry {
	hidden := make([]func(row int) bool, len(all))
	for i := range all {
		hidden[i] = s.segments[i].Hidden
	}
	return s.bestMatches(all, limit, hidden)
}

// bestMatches returns the best matches but for the rows that each segment's test, if it has one, leaves out.
func (s *Searcher) bestMatches(all matches, limit int, leftOut []func(row int) bool) []topk.Entry {
	list := topk.New(limit, s.tie)
	list.Raise(all.floor(limit, leftOut))
	for i, out := range leftOut {
		for tile, top := range all[i].tops {
			if top < list.Floor() {
				continue
			}
			for place, score := range all[i].tile(tile) {
				if row := tile*linalg.TileRows + place; score >= list.Floor() && (out == nil || !out(row)) {
					list.Add(s.firsts[i]+row, score)
				}
			}
		}
	}
	return list.Best()
}

// floor returns a score that at least limit documents reach, of the segments that leave none out, or 0. It deals
// the tiles into groups. Each group's top is a different document's, and with several for each one wanted, few of the best share one.
func (all matches) floor(limit int, leftOut []func(row int) bool) float64 {
	const groupsPerWanted, mostWanted = 4, 1000
	if limit <= 0 || limit > mostWanted {
		return 0
	}
	groups, next := make([]float64, groupsPerWanted*limit), 0
	for i, out := range leftOut {
		if out != nil {
			continue
		}
		for _, top := range all[i].tops {
			if top > groups[next] {
				groups[next] = top
			}
			if next++; next == len(groups) {
				next = 0
			}
		}
	}
	slices.Sort(groups)
	return groups[len(groups)-limit]
}
