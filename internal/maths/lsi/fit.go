package lsi

import (
	"context"
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// Options are the settings of [Fit] and [Measure].
type Options struct {
	Scheme
	Rank Rank
	// MaxRank caps a rank that a rule chose.
	MaxRank int
	// MaxTerms keeps only that many columns, those in the most documents; 0 means all.
	MaxTerms int
	// Estimate forces an estimated spectrum where an exact one is possible.
	Estimate bool
	Seed     uint64
	// Workers is the number of goroutines; 0 means one per core. It changes no result.
	Workers int
	// MaxBytes refuses work that would need more memory; 0 means no limit.
	MaxBytes int64
	// Previous is the last fit, bound to this corpus's ids, or nil. It gives the
	// topics their ids and signs, and starts the SVD near its answer.
	Previous *Space
	// Measured may be what [Measure] gave for this corpus, to save computing it again.
	Measured *Dimensions
	// Totals may hold this corpus's totals for each term id, to save a pass over the postings.
	Totals []Totals
}

// Validate reports settings that [Fit] would refuse.
func (o Options) Validate() error {
	switch {
	case o.Rank.Rule == "" && o.Rank.Fixed < 1:
		return fmt.Errorf("rank is %d; it must be at least 1", o.Rank.Fixed)
	case o.Rank.Rule != "" && !slices.Contains(rules, o.Rank.Rule):
		return fmt.Errorf("unknown rank rule %q; choose one of %v", o.Rank.Rule, rules)
	case o.Rank.Rule != "" && o.MaxRank < 1:
		return fmt.Errorf("max-rank is %d; it must be at least 1", o.MaxRank)
	}
	return o.Scheme.Validate()
}

// Fit weighs the corpus, chooses a rank and returns the decomposition, bound to the
// corpus's ids. A corpus with nothing to decompose gives rank 0 and a [Model.Reason].
// Hybrid search also needs [Model.Agreement], so package retrieval wraps this function.
func Fit(ctx context.Context, corpus bag.Documents, o Options) (*Space, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	space, entries, err := survey(ctx, corpus, o)
	if err != nil {
		return nil, err
	}
	size := Size{Documents: space.Documents, Terms: len(space.Global), Entries: entries}
	// A rule's rank is not known yet, but is at least 1.
	if err := o.allowFit(size, max(o.Rank.Fixed, 1)); err != nil {
		return nil, err
	}
	team := linalg.NewTeam(ctx, o.Workers)
	a, err := space.matrix(team, corpus, entries)
	if err != nil {
		return nil, err
	}
	space.Energy = columnEnergy(team, a)
	space.Drift = space.driftFrom(o.Previous)
	rank, err := space.chooseRank(ctx, a, o)
	if err != nil {
		return nil, err
	}
	if err := o.allowFit(size, rank); err != nil {
		return nil, err
	}

	start := space.warmStart(team, a, o, rank)
	svd, err := team.SVD(a, linalg.SVDOptions{Rank: rank, Seed: o.Seed, Start: start})
	if err != nil {
		return nil, err
	}
	space.SingularValues, space.Loadings = svd.Values, svd.Right.Data
	space.nameTopics(team, o.Previous, svd.Overlap, start)
	if space.Drift > 0 {
		space.Agreement = o.Previous.Agreement
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return space, nil
}

func (o Options) allowFit(size Size, rank int) error {
	work := fmt.Sprintf("rank %d of %d documents and %d terms", rank, size.Documents, size.Terms)
	return o.allow(work, size.FitBytes(rank))
}

// chooseRank returns the rank to compute, and records how it was chosen. It sets
// Drift to 0 if the previous fit's rank or agreement cannot be reused.
func (s *Space) chooseRank(ctx context.Context, a *linalg.CSR, o Options) (int, error) {
	s.Rule = o.Rank.Rule
	if s.Drift > 0 && (o.Previous.Rule != s.Rule || o.Estimate && !o.Previous.Estimated) {
		s.Drift = 0
	}
	switch {
	case s.Rule == "":
		s.Wanted = o.Rank.Fixed
	case o.Measured != nil && o.Measured.Scheme == o.Scheme:
		s.Wanted, s.Estimated = o.Measured.Of(s.Rule), o.Measured.Estimated
	case s.Drift > 0:
		s.Wanted, s.Estimated = o.Previous.Wanted, o.Previous.Estimated
	default:
		size := Size{Documents: a.Rows, Terms: a.Cols, Entries: len(a.Value)}
		if err := o.allow("choosing the rank", size.measureBytes(o)); err != nil {
			return 0, err
		}
		measured, err := computeSpectra(ctx, a, o, s.Rule == ParallelAnalysis)
		if err != nil {
			return 0, err
		}
		s.Wanted, s.Estimated = measured.cut(s.Rule), measured.estimated
	}
	rank := min(s.Wanted, a.Rows, a.Cols)
	if s.Capped = s.Rule != "" && rank > o.MaxRank; s.Capped {
		rank = o.MaxRank
	}
	// A change of rank by more than a tenth changes how the space ranks documents.
	if s.Drift > 0 && 10*max(rank-o.Previous.Rank(), o.Previous.Rank()-rank) > rank {
		s.Drift = 0
	}
	return rank, nil
}
