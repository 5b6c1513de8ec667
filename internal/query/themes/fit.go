package themes

import (
	"cmp"
	"context"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/cluster"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

const (
	// These bound a fit's memory and time.
	sampleDocuments, sampleTokens, vocabularyTerms = 30_000, 6_000_000, 40_000
	// Most is the largest number of themes that can be asked for, and autoMost the largest that is chosen.
	Most, autoMost = 200, 40
	// sameSubject is the cosine that a theme must keep with its last direction to keep its id.
	sameSubject = 0.5
)

// fitting is what a fit works from.
type fitting struct {
	snapshot *counts.Snapshot
	space    *lsi.Space
	analyzer *analysis.Analyzer
	find     filter.FindText
	// most is the corpus's setting, and previous the last model or nil.
	most     int
	previous *Model
}

// fit clusters a sample of the documents in the LSI space, starting from the themes that they had.
func (f fitting) fit(ctx context.Context, workers int) (*Model, error) {
	m := &Model{reason: cmp.Or(f.space.Reason(), "the documents share too few words")}
	if f.previous != nil {
		m.lastID = f.previous.lastID
	}
	team, sample := linalg.NewTeam(ctx, workers), sampleOf(f.snapshot)
	if len(sample) < int(f.snapshot.Tally.Documents) {
		m.sample = len(sample)
	}
	var loadings linalg.Dense
	if m.vocabulary, loadings = f.vocabulary(); loadings.Rows == 0 || loadings.Cols == 0 {
		return m, nil
	}
	own, err := f.ownness(ctx, m.bind(f.snapshot.Terms), matrixOf(sample, m.bind(f.snapshot.Terms)))
	if err != nil {
		return nil, err
	}
	for column := range own {
		m.weights[column] *= own[column]
	}
	matrix := matrixOf(sample, m.bind(f.snapshot.Terms))
	points, rows := project(team, matrix, loadings)
	options := f.options(len(rows))
	if f.previous != nil {
		assign := f.previous.assigner(f.snapshot.Terms)
		for _, row := range rows {
			options.Start = append(options.Start, int(assign(sample[row]).place)-1)
		}
	}
	centroids, err := cluster.Partition(team, points, options)
	if err != nil || centroids.Rows == 0 {
		return m, err
	}
	m.reason, m.directions = "", linalg.NewDense(loadings.Rows, centroids.Rows)
	team.MulAdd(m.directions, []linalg.Dense{loadings}, centroids.Transposed())
	m.identify(f.previous)
	m.describe(sample, matrix, own, f)
	return m, team.Err()
}

// options sets the price of a theme. Left to choose, it must explain about as much as a close group of 1% of the documents does.
func (f fitting) options(documents int) cluster.Options {
	if f.most > 0 {
		return cluster.Options{Most: f.most, Price: 0.1}
	}
	return cluster.Options{Most: autoMost, Price: 0.003*float64(documents) + min(2.5, math.Sqrt(float64(documents))/5)}
}

// sampleOf chooses documents by a hash of their ids, so that the next sample is mostly the same.
func sampleOf(s *counts.Snapshot) (sample []counts.Ref) {
	share := min(sampleDocuments/float64(s.Tally.Documents), sampleTokens/float64(s.Tally.Tokens))
	for ref := range s.Documents.All() {
		if share >= 1 || float64(xxhash.Sum64String(ref.ID())) < share*math.MaxUint64 {
			sample = append(sample, ref)
		}
	}
	return sample
}

// vocabulary returns the commonest terms of the LSI space, and their rows of V.
func (f fitting) vocabulary() (vocabulary, linalg.Dense) {
	commonest := topk.New(vocabularyTerms, nil)
	for id, sums := range f.snapshot.Terms.All() {
		if column, found := f.space.Column(id); found && f.space.Global[column] > 0 {
			commonest.Add(int(id), float64(sums.Documents))
		}
	}
	ids, rank := commonest.Best(), f.space.Rank()
	v, loadings := vocabulary{weighting: f.space.Weighting}, linalg.NewDense(len(ids), rank)
	for i, entry := range ids {
		column, _ := f.space.Column(uint32(entry.Item))
		v.terms, v.weights = append(v.terms, f.snapshot.Terms.Name(uint32(entry.Item)).Term), append(v.weights, float32(f.space.Global[column]))
		copy(loadings.Row(i), f.space.Loadings[column*rank:])
	}
	return v, loadings
}

func matrixOf(sample []counts.Ref, w weigher) *linalg.CSR {
	matrix := &linalg.CSR{Cols: len(w.terms), Start: []int{0}}
	var postings []bag.Posting
	for _, ref := range sample {
		postings = ref.Postings(postings[:0])
		w.appendRow(matrix, postings)
	}
	return matrix
}

// project returns the directions in the LSI space of the rows that have one, and which rows those are.
func project(team linalg.Team, matrix *linalg.CSR, loadings linalg.Dense) (points linalg.Dense, rows []int) {
	points = linalg.NewDense(matrix.Rows, loadings.Cols)
	team.MulSparse(points, matrix, loadings)
	for row := range matrix.Rows {
		if length := float32(math.Sqrt(float64(linalg.Dot(points.Row(row), points.Row(row))))); length >= leastAffinity {
			for j, value := range points.Row(row) {
				points.Row(len(rows))[j] = value / length
			}
			rows = append(rows, row)
		}
	}
	return points.RowRange(0, len(rows)), rows
}

// identify gives each theme the id of the previous one that it is most like, if it is still that subject, and otherwise a new id.
func (m *Model) identify(previous *Model) {
	m.themes = make([]theme, m.directions.Cols)
	if previous != nil {
		likeness := m.likeness(previous)
		taken := map[uint64]bool{}
		for _, pair := range topk.Of(likeness, 0, nil) {
			now, was := &m.themes[pair/len(previous.themes)], previous.themes[pair%len(previous.themes)]
			if likeness[pair] >= sameSubject && now.id == 0 && !taken[was.id] {
				now.id, taken[was.id] = was.id, true
			}
		}
	}
	for i := range m.themes {
		if m.themes[i].id == 0 {
			m.lastID++
			m.themes[i].id = m.lastID
		}
	}
}

// likeness returns the cosine of each theme with each of another model's, by rows.
func (m *Model) likeness(other *Model) []float64 {
	columns := make(map[string]int, len(other.terms))
	for column, term := range other.terms {
		columns[term] = column
	}
	cosines := make([]float64, m.directions.Cols*len(other.themes))
	for column, term := range m.terms {
		if theirs, found := columns[term]; found && len(other.themes) > 0 {
			for i, a := range m.directions.Row(column) {
				for j, b := range other.directions.Row(theirs) {
					cosines[i*len(other.themes)+j] += float64(a * b)
				}
			}
		}
	}
	return cosines
}
