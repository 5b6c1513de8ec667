package retrieval

import (
	"math"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// rounding is more than the relative error of a score. A compiler may fuse the same sum in one place and not in another.
const rounding = 1e-9

// markBits are those of 2^−512, the score of a row that is known only to hold a term. It is far
// below any real score, and yet not so small that arithmetic on it is slow.
const markBits = 511 << 52

// scorer fills in the scores of a segment's rows. Those below floor may be too low.
type scorer func(segment int, floor float64, scores *rowScores)

// spareScores lets one segment after another use the same memory, which so stays in the processor's cache.
var spareScores = sync.Pool{New: func() any { return new(rowScores) }}

// with calls use with a segment's scores, which last only until it returns.
func (score scorer) with(segment int, floor float64, use func(*rowScores)) {
	scores := spareScores.Get().(*rowScores)
	score(segment, floor, scores)
	use(scores)
	spareScores.Put(scores)
}

// rowScores has the scores of one segment. Positive floats are in the order of their bits,
// so the loops compare integers, the larger of which is found with no branch.
type rowScores struct {
	// rows is padded to a whole number of tiles. It has 0 for a row that holds no term, and −∞, which no sum
	// changes, for an absent one. It is empty if no row holds a term.
	rows []float64
	// topBits holds the bits of each tile's highest score, so that most tiles need not be read again.
	topBits []int64
	holders int
}

// reset makes r a segment's scores before any term is added.
func (q *heldTerms) reset(segment int, r *rowScores) {
	tiles := 0
	if slices.ContainsFunc(q.terms, func(term heldTerm) bool { return len(term.lists[segment]) > 0 }) {
		tiles = (q.segments[segment].len() + linalg.TileRows - 1) / linalg.TileRows
	}
	rows := tiles * linalg.TileRows
	*r = rowScores{rows: slices.Grow(r.rows[:0], rows)[:rows], topBits: slices.Grow(r.topBits[:0], tiles)[:tiles]}
	clear(r.rows)
	clear(r.topBits)
	if rows > 0 {
		for row := range q.segments[segment].Absent.All() {
			r.rows[row] = math.Inf(-1)
		}
	}
}

// raise adds a positive amount to a row's score. It takes the slices of a [rowScores] apart from it, so that a loop can keep them in registers.
func raise(rows []float64, topBits []int64, row uint32, amount float64) {
	rows[row] += amount
	topBits[row/linalg.TileRows] = max(topBits[row/linalg.TileRows], int64(math.Float64bits(rows[row])))
}

// isZero returns 1 for the bits of 0, and 0 for those of a positive score or of −∞.
func isZero(bits uint64) int { return int((bits - 1) &^ bits >> 63) }

func (r *rowScores) tile(i int) *[linalg.TileRows]float64 {
	return (*[linalg.TileRows]float64)(r.rows[i*linalg.TileRows:])
}

func (r *rowScores) top(tile int) float64 { return math.Float64frombits(uint64(r.topBits[tile])) }

// countShown returns how many of the rows with a score a segment does not hide.
func (r *rowScores) countShown(segment *Segment) int {
	shown := r.holders
	if shown > 0 {
		for row := range segment.Hidden.All() {
			if r.rows[row] > 0 {
				shown--
			}
		}
	}
	return shown
}
