package classify

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// dense is the paper's model written out in full, as categories × terms.
type dense struct {
	terms    []uint32
	f, joint [][]float64
}

func column(table [][]float64, i int) []float64 {
	var out []float64
	for _, row := range table {
		out = append(out, row[i])
	}
	return out
}

func newDense(categories []bag.Category, smoothing Smoothing, r float64) dense {
	var d dense
	var total float64
	for _, c := range categories {
		d.terms = append(d.terms, c.Terms...)
		total += float64(c.Tokens)
	}
	slices.Sort(d.terms)
	d.terms = slices.Compact(d.terms)
	for _, c := range categories {
		row := make([]float64, len(d.terms))
		for k, term := range c.Terms {
			row[slices.Index(d.terms, term)] = float64(c.Counts[k])
		}
		d.f = append(d.f, row)
	}
	m := float64(len(d.terms))
	for _, row := range d.f {
		joint, fc := make([]float64, len(row)), floats.Sum(row)
		for i, f := range row {
			fw := floats.Sum(column(d.f, i))
			joint[i] = map[Smoothing]float64{
				Freq:    f / fw / m,
				Laplace: fc / total * (1 + f) / (m + fc),
				Mixture: fw / total * ((1-r)*fc/total + r*f/fw),
			}[smoothing]
		}
		d.joint = append(d.joint, joint)
	}
	return d
}

// scores returns NaN for every category if none is possible.
func (d dense) scores(text []bag.Posting, method Method, smoothing Smoothing) []float64 {
	h := make([]float64, len(d.terms))
	for _, p := range text {
		if i := slices.Index(d.terms, p.Term); i >= 0 {
			h[i] = float64(p.Count)
		}
	}
	scores := make([]float64, len(d.f))
	for c, joint := range d.joint {
		switch method {
		case FQSigma:
			scores[c] = d.sigma(h, c)
		case TFIDFCos:
			vector := slices.Clone(joint)
			if smoothing == Freq {
				vector = slices.Clone(d.f[c])
			}
			for i := range vector {
				holders := floats.Count(func(f float64) bool { return f > 0 }, column(d.f, i))
				vector[i] *= math.Log(float64(len(d.f)) / float64(holders))
			}
			scores[c] = floats.Dot(h, vector) / max(floats.Norm(h, 2)*floats.Norm(vector, 2), 1e-300)
		default:
			prior := floats.Sum(joint)
			scores[c] = prior
			for i := range h {
				scores[c] *= math.Pow(joint[i]/max(prior, 1e-300), h[i])
			}
		}
	}
	if method == NBayes || method == FQPi {
		floats.Scale(1/floats.Sum(scores), scores)
	}
	for c, posterior := range scores {
		if method == FQPi && posterior > 0 {
			scores[c] = posterior * math.Log(posterior/floats.Sum(d.joint[c]))
		}
	}
	return scores
}

func (d dense) sigma(h []float64, c int) (score float64) {
	m, given := float64(len(h)), make([]float64, len(h))
	for i := range h {
		given[i] = d.joint[c][i] / floats.Sum(column(d.joint, i))
	}
	for i, p := range given {
		if p > 0 {
			score += h[i] * p * math.Log(p/(floats.Sum(given)/m)) / m
		}
	}
	return score
}

func TestPaperMethodsMatchDenseModel(t *testing.T) {
	f := newFeed(4, 0.4)
	f.length, f.secondLabel = 12, 0.3
	examples := append(f.take(18), example("empty"))
	categories := recount(examples)
	c := New(NewCounts(categories), nil, nil)
	for _, smoothing := range Smoothings() {
		for _, r := range []float64{0.9, 0, 1} {
			d := newDense(categories, smoothing, r)
			for _, method := range []Method{FQSigma, FQPi, NBayes, TFIDFCos} {
				for _, e := range append(f.take(3), examples[0], example("unknown", 1<<20)) {
					a := ask(t, c, e.Postings, Options{Method: method, Smoothing: smoothing, MixtureWeight: &r, Explain: 3})
					want := d.scores(e.Postings, method, smoothing)
					if math.IsNaN(want[0]) {
						if a.Reason != ZeroProbability || a.Predicted != nil {
							t.Fatalf("%s, %s, r = %g: got %+v, want zero probability", method, smoothing, r, a)
						}
						continue
					}
					for j, category := range categories {
						if got := scoresByLabel(a)[category.Label]; !near(got, want[j]) {
							t.Fatalf("%s, %s, r = %g, %s: got %g, want %g", method, smoothing, r, category.Label, got, want[j])
						}
					}
				}
			}
		}
	}
}

func TestPosteriorByHand(t *testing.T) {
	two := []Example{example("A", red), example("B", blue)}
	for _, tc := range []struct {
		name     string
		examples []Example
		text     []bag.Posting
		want     map[string]float64
	}{
		{"unknown words", two, words(zebra, green), map[string]float64{"A": 0.5, "B": 0.5}},
		{"no underflow", two, []bag.Posting{{Term: red, Count: 50000}, {Term: blue, Count: 49999}},
			map[string]float64{"A": 2.0 / 3, "B": 1.0 / 3}},
		{"odd label", append(two, example("C.d *>", green)), words(green), map[string]float64{"A": 0.25, "B": 0.25, "C.d *>": 0.5}},
		{"unequal sizes", append(two, example("B", green)), words(green), map[string]float64{"A": 5.0 / 21, "B": 16.0 / 21}},
	} {
		got := scoresByLabel(ask(t, classifierOf(tc.examples, nil), tc.text, Options{Method: NBayes, Smoothing: Laplace}))
		if !maps.EqualFunc(got, tc.want, near) {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestBornByHand(t *testing.T) {
	// P(red|A) = (1 + ½)/2, P(green|A) = ¼, and P(green|B) = P(blue|B) = ½. So green
	// has q = (⅓, ⅔), and the other two terms have H = 1.
	c := classifierOf([]Example{example("A", red), example("A", red, green), example("B", green, blue)}, nil)
	h := 1 + (math.Log(1.0/3)/3+math.Log(2.0/3)*2/3)/math.Ln2
	want := map[string]float64{"A": math.Pow(math.Sqrt(0.75)+h*math.Sqrt(2*0.25), 2), "B": h * h * 2 * 0.5}
	if got := scoresByLabel(ask(t, c, words(red, green, green), Options{Method: Born})); !maps.EqualFunc(got, want, near) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMixtureWeightMaximizesLeaveOneOutLikelihood(t *testing.T) {
	for _, signal := range []float64{0.1, 0.5, 1} {
		categories := recount(newFeed(3, signal).take(45))
		f := newDense(categories, Freq, 0).f
		likelihood := func(r float64) (sum float64) {
			for _, row := range f {
				fc := floats.Sum(row)
				for i, count := range row {
					if fw := f[0][i] + f[1][i] + f[2][i]; count > 0 && fw > 1 {
						sum += count * math.Log((1-r)*(fc-1)/(45*30-1)+r*(count-1)/(fw-1))
					}
				}
			}
			return sum
		}
		want := 0.001
		for r := want; r < 1; r += 0.002 {
			if likelihood(r) > likelihood(want) {
				want = r
			}
		}
		if got := NewCounts(categories).MixtureWeight(); math.Abs(got-want) > 0.002 {
			t.Errorf("signal %g: r = %g, want %g", signal, got, want)
		}
	}
}
