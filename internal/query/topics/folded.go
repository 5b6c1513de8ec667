package topics

import (
	"context"
	"fmt"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// foldedLayout changes with the sections that [Model.fold] keeps.
const foldedLayout = 2

// folded is a segment's documents in a model's space. The vectors last as long as a pointer to them keeps flat alive.
type folded struct {
	lsi.Vectors
	flat *columnar.Flat
}

// fold returns a segment's vectors. They are kept beside the segment, so they are computed once, and not at each start.
func (m *Model) fold(ctx context.Context, space *lsi.Space, segment *counts.Segment, workers int) (*folded, error) {
	flat, err := segment.Derive(m.shelfName(), func() ([][]byte, error) {
		// A removed row may hold ids that now mean other terms, but it is never looked at again.
		v, err := space.FoldAll(ctx, counts.Rows{Segment: segment, Tag: m.tag}, workers)
		if err != nil {
			return nil, err
		}
		return [][]byte{
			columnar.Section(v.Directions.Data), columnar.Section(v.Reach), columnar.Section(v.Lengths), columnar.Section(v.Scales),
			columnar.Section(v.Narrow.Steps), columnar.Section(v.Narrow.Data),
		}, nil
	})
	if err != nil {
		return nil, err
	}
	floats := func(section int) []float32 { return columnar.Items[float32](flat.Sections[section]) }
	return &folded{flat: flat, Vectors: lsi.Vectors{
		Directions: linalg.Dense{Rows: segment.Len(), Cols: m.Rank(), Stride: m.Rank(), Data: floats(0)},
		Reach:      floats(1), Lengths: floats(2), Scales: columnar.Items[lsi.Scales](flat.Sections[3]),
		Narrow: linalg.Narrow{Cols: m.Rank(), Steps: floats(4), Data: columnar.Items[int8](flat.Sections[5])},
	}}, nil
}

// shelfName names the model's vectors by a hash of all that they depend on. Those of a
// model that one query asked for are of another kind, and so do not replace the corpus's own.
func (m *Model) shelfName() string {
	m.named.Do(func() {
		kind := "trial"
		if m.own {
			kind = "vectors"
		}
		settings := fmt.Sprintf("%d %s %q %q", foldedLayout, matrixKey(m.Scheme), m.tag, m.names)
		m.name = columnar.VariantName(kind, settings, columnar.Section(m.Global), columnar.Section(m.Loadings))
	})
	return m.name
}
