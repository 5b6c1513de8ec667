package topics

import (
	"cmp"

	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/schema"
)

// Choose returns a corpus's settings with a request's written over them.
func Choose(model schema.Model, choice schema.ModelChoice) schema.Model {
	model.Weighting, model.Rank = cmp.Or(choice.Weighting, model.Weighting), cmp.Or(string(choice.Rank), model.Rank)
	model.MinDF, model.Normalize = *cmp.Or(choice.MinDF, &model.MinDF), *cmp.Or(choice.Normalize, &model.Normalize)
	model.MaxRank = *cmp.Or(choice.MaxRank, &model.MaxRank)
	return model
}

// Options checks settings, and returns them in one form for all that give the same fit.
func Options(model schema.Model) (lsi.Options, error) {
	rank, err := lsi.ParseRank(model.Rank)
	o := lsi.Options{
		Scheme: lsi.Scheme{Weighting: lsi.Weighting(model.Weighting), MinDF: model.MinDF, Normalize: model.Normalize},
		Rank:   rank, MaxRank: model.MaxRank,
	}
	if err = cmp.Or(err, o.Validate()); err != nil {
		return o, schema.Errorf(schema.CodeBadRequest, "%v", err)
	}
	if model.MaxRank < 1 {
		return o, schema.Errorf(schema.CodeBadRequest, "max-rank is %d; it must be at least 1", model.MaxRank)
	}
	if rank.Rule == "" {
		o.MaxRank = 0
	}
	return o, nil
}

// Matrix returns a scheme as replies give it.
func Matrix(scheme lsi.Scheme) schema.Matrix {
	return schema.Matrix{Weighting: string(scheme.Weighting), MinDF: scheme.MinDF, Normalize: scheme.Normalize}
}
