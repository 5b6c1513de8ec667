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
	// topBits holds the bits of each tile's highest score, so that most tiles need not be read again.
	// Positive floats are in the order of their bits, and the larger of two integers is found with no branch.
	topBits []uint64
	holders int
}

// reset gives so many rows a score of 0.
func (r *rowScores) reset(rows int) {
	tiles := (rows + linalg.TileRows - 1) / linalg.TileRows
	r.rows, r.topBits, r.holders = slices.Grow(r.rows[:0], tiles*linalg.TileRows)[:tiles*linalg.TileRows], slices.Grow(r.topBits[:0], tiles)[:tiles], 0
	clear(r.rows)
	clear(r.topBits)
}

// raise adds a positive amount to a row's score. It returns 1 if the row had none, and otherwise 0.
// It takes the slices of a [rowScores] apart from it, so that a loop can keep them in registers.
func raise(rows []float64, topBits []uint64, row uint32, amount float64) int {
	before := rows[row]
	rows[row] = before + amount
	topBits[row/linalg.TileRows] = max(topBits[row/linalg.TileRows], math.Float64bits(before+amount))
	return int((math.Float64bits(before) - 1) >> 63) // Only 0 wraps round.
}

func (r *rowScores) tile(i int) *[linalg.TileRows]float64 {
	return (*[linalg.TileRows]float64)(r.rows[i*linalg.TileRows:])
}

func (r *rowScores) top(tile int) float64 { return math.Float64frombits(r.topBits[tile]) }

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
		for tile := range all[i].topBits {
			if all[i].top(tile) < list.Floor() {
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
	groups, next := make([]uint64, groupsPerWanted*limit), 0
	for i, out := range leftOut {
		if out != nil {
			continue
		}
		for _, top := range all[i].topBits {
			groups[next] = max(groups[next], top)
			if next++; next == len(groups) {
				next = 0
			}
		}
	}
	slices.Sort(groups)
	return math.Float64frombits(groups[len(groups)-limit])
}
