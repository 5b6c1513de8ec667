package lsi

import (
	"errors"
	"fmt"

	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// ErrTooLarge marks work that was refused because it would pass [Options.MaxBytes].
var ErrTooLarge = errors.New("not enough memory")

// Size is the shape of a weighted matrix, and its number of non-zero entries.
type Size struct{ Documents, Terms, Entries int }

func (s Size) matrixBytes() int64 { return 8*int64(s.Entries) + 8*int64(s.Documents) }

// FitBytes estimates the peak of live memory for fitting that rank and folding in the corpus.
func (s Size) FitBytes(rank int) int64 {
	rank = min(rank, s.Documents, s.Terms)
	vectors := 5 * int64(s.Documents) * int64(rank+2) // four bytes a value, and one for its narrow copy
	return s.matrixBytes() + linalg.SVDBytes(s.Documents, s.Terms, s.Entries, rank) + vectors
}

func (s Size) measureBytes(o Options) int64 {
	exact := o.isExact(s.Documents, s.Terms)
	each := s.matrixBytes() + linalg.SpectrumBytes(s.Documents, s.Terms, s.Entries, exact)
	if exact {
		return each * (1 + exactNulls)
	}
	return each + s.matrixBytes()
}

func (o Options) allow(work string, bytes int64) error {
	const megabyte = 1e6
	if o.MaxBytes <= 0 || bytes <= o.MaxBytes {
		return nil
	}
	return fmt.Errorf("%w: %s needs about %.0f MB, and %.0f MB are allowed; lower the rank, or raise min-df",
		ErrTooLarge, work, float64(bytes)/megabyte, float64(o.MaxBytes)/megabyte)
}
