package classify

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// MostUnlabelled and MaxUnlabelledSize bound [FitOptions.Unlabelled], in documents and by [Size].
const (
	MostUnlabelled    = 20_000
	MaxUnlabelledSize = 2_000_000
)

// LearnsFromUnlabelled reports whether labels are so few that a fit has something to gain from the other documents.
func LearnsFromUnlabelled(labelled, unlabelled, categories int) bool {
	const leastUnlabelled, plentyEach, mostCategories = 200, 100, 200
	return categories >= 2 && categories <= mostCategories && labelled <= plentyEach*categories && unlabelled >= max(labelled, leastUnlabelled)
}

// latentTeacher fits [Model.Latent]. It places the documents in an LSI space of the unlabelled ones, where those about
// one subject are near each other even if they share no word, and fits a ridge regression there. It then guesses the
// labels of the unlabelled documents, fits again with the guesses, and repeats.
//
// The targets are ±1, less a bias of 2/K − 1 that all K categories share.
type latentTeacher struct {
	*corpus
	name    func(term uint32) string
	workers int

	space *lsi.Space
	// points has a row for each unlabelled document: its direction in the space.
	points linalg.Dense
	// gram is pointsᵀ·points.
	gram linalg.Dense
	// reach is the mean share of a document's length that lies in the space.
	reach float32
}

// newLatentTeacher returns nil if the unlabelled documents share no terms.
func newLatentTeacher(ctx context.Context, c *corpus, o FitOptions) (teacher, error) {
	const mostTerms = 20_000
	space, err := lsi.Fit(ctx, o.Unlabelled, lsi.Options{
		Scheme: lsi.Scheme{Weighting: lsi.LogIDF, MinDF: 2, Normalize: true}, MaxTerms: mostTerms,
		Rank: lsi.Rank{Fixed: min(max(3*len(c.labels), 20), 200)}, Workers: max(o.Workers, 1),
	})
	if err != nil || space.Rank() == 0 {
		return nil, err
	}
	folded, err := space.FoldAll(ctx, o.Unlabelled, max(o.Workers, 1))
	if err != nil {
		return nil, err
	}
	t := &latentTeacher{corpus: c, name: o.Name, workers: max(o.Workers, 1), space: space, points: folded.Directions}
	for _, reach := range folded.Reach {
		t.reach += reach / float32(len(folded.Reach))
	}
	t.gram = linalg.NewTeam(ctx, t.workers).Inner([]linalg.Dense{t.points}, t.points)
	return t, ctx.Err()
}

func (t *latentTeacher) postings(row int) []bag.Posting {
	postings := make([]bag.Posting, len(t.rows[row]))
	for k, cell := range t.rows[row] {
		postings[k] = bag.Posting{Term: t.terms[cell.Feature], Count: countOf(cell)}
	}
	return postings
}

func (t *latentTeacher) uses(row int) ([]use, error) { return termUses(t.postings(row), t.name), nil }

func (t *latentTeacher) fit(ctx context.Context, rows []int) (Aid, error) {
	const (
		// The labelled documents weigh as much as all the guesses when each category has this many.
		evenAt = 25
		// The ridges are added to sums of squares: at first over the labelled documents, and then over a mean document.
		firstRidge, laterRidge = 0.5, 0.3
		rounds                 = 8
	)
	team := linalg.NewTeam(ctx, t.workers)
	points, targets := linalg.NewDense(len(rows), t.points.Cols), linalg.NewDense(len(rows), len(t.labels))
	for i, row := range rows {
		copy(points.Row(i), t.space.Fold(t.postings(row)))
		for label := range t.labels {
			targets.Row(i)[label] = -2 / float32(len(t.labels))
		}
		for _, label := range t.labelsOf[row] {
			targets.Row(i)[label] += 2
		}
	}
	gram, moments := team.Inner([]linalg.Dense{points}, points), team.Inner([]linalg.Dense{points}, targets)
	weights, err := solveRidge(sum(1, gram, 0, gram), firstRidge, sum(1, moments, 0, moments))

	trust := float64(len(rows)) / float64(len(rows)+evenAt*len(t.labels))
	known, guessed := trust/float64(len(rows)), (1-trust)/float64(t.points.Rows)
	guesses := linalg.NewDense(t.points.Rows, len(t.labels))
	var sizes []float64
	for round := 0; round < rounds && err == nil; round++ {
		clear(guesses.Data)
		team.MulAdd(guesses, []linalg.Dense{t.points}, weights)
		if round == 0 {
			sizes = winsOf(guesses)
		}
		toTargets(guesses, sizes)
		weights, err = solveRidge(sum(known, gram, guessed, t.gram), laterRidge/float64(t.space.Rank()),
			sum(known, moments, guessed, team.Inner([]linalg.Dense{t.points}, guesses)))
	}
	if ctx.Err() != nil || err != nil {
		return Aid{}, errors.Join(ctx.Err(), err)
	}
	return t.byTerms(team, weights), ctx.Err()
}

// byTerms turns weights of dimensions into weights of terms, so that the space need not be kept. Every
// document is then taken to have the mean reach, which scales its margins but does not reorder them.
func (t *latentTeacher) byTerms(team linalg.Team, weights linalg.Dense) Aid {
	terms, rank := len(t.space.Terms), t.space.Rank()
	product := linalg.NewDense(terms, len(t.labels))
	team.MulAdd(product, []linalg.Dense{{Rows: terms, Cols: rank, Stride: rank, Data: t.space.Loadings}}, weights)
	var features []uint32
	var idf, bias []float32
	for column, term := range t.space.Terms {
		features, idf = append(features, termFeature(t.name(term))), append(idf, float32(t.space.Global[column]))
	}
	columns, dense := make([]vector, len(t.labels)), make([]float32, terms)
	for label := range columns {
		for term := range dense {
			dense[term] = product.Row(term)[label] / t.reach
		}
		bias, columns[label] = append(bias, 2/float32(len(columns))-1), compressAid(dense, len(columns))
	}
	return newAid(features, idf, bias, columns)
}

// winsOf returns how many rows have their top score in each column, plus 1.
func winsOf(scores linalg.Dense) []float64 {
	wins := make([]float64, scores.Cols)
	floats.AddConst(1, wins)
	for i := range scores.Rows {
		wins[best(scores.Row(i))]++
	}
	return wins
}

// toTargets overwrites scores with 2p − 2/K, where p is their softmax over K categories, scaled so that the categories keep these
// sizes (Sinkhorn's method). Without that, each round would let the large categories swallow more of the small.
func toTargets(scores linalg.Dense, sizes []float64) {
	const sharpness, passes = 3, 4
	var spread float64
	for i := range scores.Rows {
		var sum, squares float64
		for _, s := range scores.Row(i) {
			sum, squares = sum+float64(s), squares+float64(s*s)
		}
		n := float64(scores.Cols)
		spread += math.Sqrt(max(squares/n-sum*sum/n/n, 0)) / float64(scores.Rows)
	}
	for i := range scores.Rows {
		row := scores.Row(i)
		top := row[best(row)]
		for label, s := range row {
			row[label] = float32(math.Exp(max(ratio(sharpness*float64(s-top), spread), -30)))
		}
	}
	scales, totals := make([]float64, scores.Cols), make([]float64, scores.Cols)
	floats.AddConst(1, scales)
	for pass := range passes + 1 {
		clear(totals)
		for i := range scores.Rows {
			row, sum := scores.Row(i), 0.0
			for label, p := range row {
				sum += float64(p) * scales[label]
			}
			for label, p := range row {
				share := float64(p) * scales[label] / sum
				if totals[label] += share; pass == passes {
					row[label] = float32(2*share - 2/float64(scores.Cols))
				}
			}
		}
		floats.Mul(scales, sizes)
		floats.Div(scales, totals)
	}
}

// sum returns p·a + q·b.
func sum(p float64, a linalg.Dense, q float64, b linalg.Dense) *mat.Dense {
	result := mat.NewDense(a.Rows, a.Cols, nil)
	result.Apply(func(i, j int, _ float64) float64 { return p*float64(a.Row(i)[j]) + q*float64(b.Row(i)[j]) }, result)
	return result
}

// solveRidge returns (gram + ridge·I)⁻¹·moments. It overwrites gram.
func solveRidge(gram *mat.Dense, ridge float64, moments *mat.Dense) (linalg.Dense, error) {
	rows, cols := moments.Dims()
	for i := range rows {
		gram.Set(i, i, gram.At(i, i)+ridge)
	}
	var solution mat.Dense
	weights := linalg.NewDense(rows, cols)
	if err := solution.Solve(gram, moments); err != nil {
		return weights, err
	}
	for i := range rows {
		for j := range cols {
			weights.Row(i)[j] = float32(solution.At(i, j))
		}
	}
	return weights, nil
}
