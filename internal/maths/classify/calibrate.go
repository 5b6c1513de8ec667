package classify

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// CalibrationSize is the number of coefficients in [Constants.Calibration].
const CalibrationSize = 6

// signs holds the inputs of the logistic model of confidence: 1, the gap to another answer, its square
// root, the top score, how far born puts that label below its own best, and ln(number of labels predicted).
type signs [CalibrationSize]float64

// priorCalibration holds the default coefficients, and is the prior when they are fitted to held-out answers.
var priorCalibration = [CalibrationSize]float64{0, 2, 1, 0.5, 1, -0.5}

func (k *Constants) confidence(d decision) float64 { return d.signs.chance(k.Calibration) }

func (s *signs) chance(coefficients [CalibrationSize]float64) float64 {
	var logit float64
	for i, x := range s {
		logit += coefficients[i] * x
	}
	return sigmoid(logit)
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// outcome is one held-out answer.
type outcome struct {
	signs signs
	right bool
}

// calibrate fits a logistic regression of being right on the signs, by Newton's
// method. A unit normal prior around the given coefficients keeps it sane on few
// outcomes, or on ones that are all right.
func calibrate(prior [CalibrationSize]float64, outcomes []outcome) [CalibrationSize]float64 {
	const n = CalibrationSize
	coefficients := prior
	for range 100 {
		var gradient [n]float64
		var hessian [n * n]float64
		for i := range n {
			gradient[i], hessian[i*n+i] = prior[i]-coefficients[i], 1
		}
		for _, o := range outcomes {
			p := o.signs.chance(coefficients)
			residual := -p
			if o.right {
				residual++
			}
			for i, x := range o.signs {
				gradient[i] += residual * x
				for j := i; j < n; j++ {
					hessian[i*n+j] += p * (1 - p) * x * o.signs[j]
				}
			}
		}
		var factors mat.Cholesky
		var step mat.VecDense
		if !factors.Factorize(mat.NewSymDense(n, hessian[:])) ||
			factors.SolveVecTo(&step, mat.NewVecDense(n, gradient[:])) != nil {
			break
		}
		// Far from the optimum a full Newton step can overshoot, so steps are capped.
		size := step.Norm(2)
		for i := range n {
			coefficients[i] += step.AtVec(i) / max(1, 2*size)
		}
		if size < 1e-4 {
			break
		}
	}
	return coefficients
}
