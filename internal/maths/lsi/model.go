// Package lsi is latent semantic indexing that chooses its own number of
// dimensions, after Kumar and Srinivas.
//
// [Fit] weighs a corpus and decomposes it into a [Model], which is plain data.
// A [Space] is a model bound to the term ids of one snapshot; it folds in
// documents and queries, and lists topics and related terms.
package lsi

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// ErrInvalidModel marks a model whose parts do not agree.
var ErrInvalidModel = errors.New("invalid LSI model")

// Model is a fit, A ≈ U·Σ·Vᵀ, of the documents × terms matrix. All of it is to be
// stored. It does not change once it is shared.
type Model struct {
	Scheme
	// Documents is the size of the corpus that was fitted.
	Documents int
	Part

	// Terms holds each column's term id in the snapshot that was fitted. Ids mean
	// nothing in another snapshot: store the terms themselves, and see [Model.Bind].
	Terms []uint32
	// Global holds each column's global weight.
	Global []float64
	// Energy holds each column's squared length. A refit looks for new topics where it grew.
	Energy []float32
	// Loadings is V by rows: Rank values for each column.
	Loadings []float32

	// SingularValues are positive and descend.
	SingularValues []float64
	// TopicIDs names each dimension, from 1; a topic keeps its id through refits.
	TopicIDs []uint32
	// LastTopicID is the largest id ever given, so that none is given twice.
	LastTopicID uint32

	// Rule chose the rank, and is empty if the rank was given.
	Rule Rule
	// Wanted is the rank that was given or that the rule chose, before any cap.
	Wanted int
	// Estimated says that the rule read an estimated spectrum.
	Estimated bool
	// Capped says that the maximum rank decided, and not the rule.
	Capped bool

	// Drift is the share of the matrix's energy that has changed since Wanted and
	// Agreement were measured. It is 0 if this fit measured them, and positive if it could reuse earlier ones.
	Drift float64
	// Agreement, from 0 to 1, is how closely this space's ranking of documents matches
	// BM25's. Package retrieval measures it, and weighs LSI by it in hybrid search.
	Agreement float64
}

// Part says what a matrix was cut from. A number that is no more than the matrix's own means that nothing was left out.
type Part struct {
	// Population is the number of documents from which the caller drew the rows.
	Population int
	// Vocabulary is the number of terms that [Options.MaxTerms] chose the columns from.
	Vocabulary int
}

// Rank returns the number of dimensions.
func (m *Model) Rank() int { return len(m.SingularValues) }

func (m *Model) loadings() linalg.Dense {
	return linalg.Dense{Rows: len(m.Global), Cols: m.Rank(), Stride: m.Rank(), Data: m.Loadings}
}

// Reason says why the model has fewer dimensions than were wanted, or none. Otherwise it is empty.
func (m *Model) Reason() string {
	switch {
	case m.Documents == 0:
		return "the corpus is empty"
	case len(m.Global) == 0 && m.MinDF == 1:
		return "the documents hold no terms"
	case len(m.Global) == 0:
		return fmt.Sprintf("no term is in %d or more documents; lower min-df", m.MinDF)
	case slices.Max(m.Global) == 0:
		return fmt.Sprintf("every term is in every document, so %s gives it no weight", m.Weighting)
	case m.Capped:
		return fmt.Sprintf("%s chose %d dimensions, and max-rank kept %d", m.Rule, m.Wanted, m.Rank())
	case m.Rank() < m.Wanted:
		return fmt.Sprintf("the matrix has rank %d, less than the %d asked for", m.Rank(), m.Wanted)
	}
	return ""
}

// Validate checks a model that was loaded. One that passes is safe to bind and
// use. Terms is not looked at, as [Model.Bind] takes its place.
func (m *Model) Validate() error {
	if err := m.Scheme.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidModel, err)
	}
	columns, rank := len(m.Global), m.Rank()
	ids := slices.Compact(slices.Sorted(slices.Values(m.TopicIDs)))
	var fault string
	switch {
	case len(m.Energy) != columns || len(m.Loadings) != columns*rank || len(m.TopicIDs) != rank || rank > columns:
		fault = fmt.Sprintf("%d columns of rank %d have %d energies, %d loadings and %d topic ids",
			columns, rank, len(m.Energy), len(m.Loadings), len(m.TopicIDs))
	case !within(m.Global, 0, math.MaxUint32*64) || !within(m.Energy, 0, math.MaxFloat32):
		fault = "a term's weight is negative or not finite"
	case !within(m.Loadings, -maxLoading, maxLoading):
		fault = "a loading is not that of a unit vector"
	case !within(m.SingularValues, math.SmallestNonzeroFloat32, math.MaxFloat32) || !descends(m.SingularValues):
		fault = "the singular values are not positive and descending"
	case len(ids) != rank || rank > 0 && ids[rank-1] > m.LastTopicID:
		fault = "a topic id is repeated or was never given"
	case m.Rule != "" && !slices.Contains(rules, m.Rule):
		fault = fmt.Sprintf("unknown rule %q", m.Rule)
	case m.Documents < 0 || m.Wanted < 0 || !within([]float64{m.Drift, m.Agreement}, 0, 1):
		fault = "a count or a share is out of range"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s; fit it again", ErrInvalidModel, fault)
}

// maxLoading allows for the rounding in a dimension whose singular value is nearly zero.
const maxLoading = 2

// within reports whether every value lies from lo to hi. NaN does not.
func within[F float32 | float64](values []F, lo, hi F) bool {
	for _, v := range values {
		if inside := v >= lo && v <= hi; !inside {
			return false
		}
	}
	return true
}

func descends(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			return false
		}
	}
	return true
}

// Space is a model bound to one snapshot's term ids. It is safe for concurrent use.
type Space struct {
	*Model
	ids []uint32
	// columns holds, for each term id, its column plus 1, or 0.
	columns []uint32
	// locals holds the local weights of the counts that nearly all postings have.
	locals [16]float64
}

// Bind returns the model's space in a snapshot where column i's term has the id
// ids[i], or [bag.NoTerm]. It keeps ids, and takes time in the number of terms.
func (m *Model) Bind(ids []uint32) *Space {
	if len(ids) != len(m.Global) {
		panic(fmt.Sprintf("lsi: %d ids for %d columns", len(ids), len(m.Global)))
	}
	size := 0
	for _, id := range ids {
		if id != bag.NoTerm {
			size = max(size, int(id)+1)
		}
	}
	s := &Space{Model: m, ids: ids, columns: make([]uint32, size)}
	for column, id := range ids {
		if id != bag.NoTerm {
			s.columns[id] = uint32(column) + 1
		}
	}
	for count := 1; count < len(s.locals); count++ {
		s.locals[count] = m.Weighting.Local(uint32(count))
	}
	return s
}

// Column returns a term's column. A term has none if it is too rare, or newer than the fit.
func (s *Space) Column(term uint32) (column int, ok bool) {
	if int(term) >= len(s.columns) || s.columns[term] == 0 {
		return 0, false
	}
	return int(s.columns[term]) - 1, true
}
