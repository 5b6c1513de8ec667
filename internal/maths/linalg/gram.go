package linalg

import "sync"

const (
	// panelWidth columns of a block are multiplied at a time, so that the rows gathered stay in cache.
	panelWidth = 32
	// A block of at least sweepPanels panels is wide enough to give each worker whole panels.
	sweepPanels = 4
)

// gram is the operator G = tallᵀ · tall on a matrix's shorter side: AᵀA or AAᵀ.
// Its eigenvalues are the squared singular values. It is not safe for concurrent use.
type gram struct {
	tall *CSR
	// wide returns tallᵀ, which a warm start can do without.
	wide func() *CSR
	// onRows says that G acts on vectors with a value for each row of A.
	onRows        bool
	panel, middle Dense
}

func newGram(a *CSR) *gram {
	if a.Rows < a.Cols {
		return &gram{tall: a.Transpose(), wide: func() *CSR { return a }, onRows: true}
	}
	return &gram{tall: a, wide: sync.OnceValue(a.Transpose)}
}

func (g *gram) order() int { return g.tall.Cols }

// apply sets dst to G · x.
func (g *gram) apply(t Team, dst, x Dense) {
	if x.Cols >= sweepPanels*panelWidth {
		g.sweep(t, dst, x)
		return
	}
	for lo := 0; lo < x.Cols; lo += panelWidth {
		width := min(panelWidth, x.Cols-lo)
		panel := x.Columns(lo, lo+width)
		if panel.Stride != width {
			g.panel = g.panel.reshaped(x.Rows, width)
			g.panel.CopyFrom(panel)
			panel = g.panel
		}
		g.middle = g.middle.reshaped(g.tall.Rows, width)
		t.MulSparse(g.middle, g.tall, panel)
		t.MulSparse(dst.Columns(lo, lo+width), g.wide(), g.middle)
	}
}

// sweep is apply for a wide block. Each worker takes a panel through the matrix once.
func (g *gram) sweep(t Team, dst, x Dense) {
	type buffers struct{ panel, sums Dense }
	free := make(chan buffers, t.workers)
	for range t.workers {
		free <- buffers{}
	}
	t.Each(x.Cols, panelWidth, func(lo, hi int) {
		b := <-free
		b.panel, b.sums = b.panel.reshaped(x.Rows, hi-lo), b.sums.Reuse(x.Rows, hi-lo)
		b.panel.CopyFrom(x.Columns(lo, hi))
		t.addGram(b.sums, g.tall, b.panel)
		dst.Columns(lo, hi).CopyFrom(b.sums)
		free <- b
	})
}

// addGram adds AᵀA·x to dst on one worker, with no transpose, as Σ aᵢᵀ·(aᵢ·x) over the rows.
func (t Team) addGram(dst Dense, a *CSR, x Dense) {
	const rowsBetweenLooks = 1024
	image := make([]float32, x.Cols)
	for i := range a.Rows {
		if i%rowsBetweenLooks == 0 && t.Err() != nil {
			return
		}
		index, value := a.Row(i)
		gather(image, index, value, x.Data, x.Stride)
		scatter(dst, index, value, image)
	}
}

// explicit returns G itself, in float64. Only a short side allows it.
func (g *gram) explicit(t Team) symmetric {
	s, wide := newSymmetric(g.order()), g.wide()
	t.Each(g.order(), 16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sums := s.row(i)
			index, value := wide.Row(i)
			for k, middle := range index {
				others, factors := g.tall.Row(int(middle))
				for m, j := range others {
					if int(j) <= i {
						sums[j] += float64(value[k]) * float64(factors[m])
					}
				}
			}
		}
	})
	return s
}
