package categories

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/classify"
)

// Format names the layout of an encoded [Model], and the meaning of its numbers.
// A scorer that finds one that it cannot read fits again.
const Format = "classifier-3"

// The first release's format is the beginning of today's: fewer tables, and fewer columns of the summary.
const (
	firstFormat         = "classifier-1"
	firstTables         = 22
	firstSummaryColumns = 13
)

// summary is the one row of the table classifier.fit.
type summary struct {
	asOf, documents, nextRow                          uint64
	tooLarge, multiLabel, plainPruned, weightedPruned uint8
	cost, blend, threshold, thresholdSlope            float64
	heldOut, changes, given, unlabelled               uint64
	wordingShare, latentShare                         float64
	wordingOffered, latentOffered                     uint8
}

func itself[T any](value *T) *T { return value }

var (
	modelMagic = columnar.Magic{'F', 'Q', 'C', 'M'}

	summaryTable = columnar.NewTable("classifier.fit",
		columnar.Number(func(s *summary) *uint64 { return &s.asOf }),
		columnar.Number(func(s *summary) *uint64 { return &s.documents }),
		columnar.Number(func(s *summary) *uint64 { return &s.nextRow }),
		columnar.Number(func(s *summary) *uint8 { return &s.tooLarge }),
		columnar.Number(func(s *summary) *uint8 { return &s.multiLabel }),
		columnar.Number(func(s *summary) *uint8 { return &s.plainPruned }),
		columnar.Number(func(s *summary) *uint8 { return &s.weightedPruned }),
		columnar.Number(func(s *summary) *float64 { return &s.cost }),
		columnar.Number(func(s *summary) *float64 { return &s.blend }),
		columnar.Number(func(s *summary) *float64 { return &s.threshold }),
		columnar.Number(func(s *summary) *float64 { return &s.thresholdSlope }),
		columnar.Number(func(s *summary) *uint64 { return &s.heldOut }),
		columnar.Number(func(s *summary) *uint64 { return &s.changes }),
		columnar.Number(func(s *summary) *uint64 { return &s.given }),
		columnar.Number(func(s *summary) *uint64 { return &s.unlabelled }),
		columnar.Number(func(s *summary) *float64 { return &s.wordingShare }),
		columnar.Number(func(s *summary) *float64 { return &s.latentShare }),
		columnar.Number(func(s *summary) *uint8 { return &s.wordingOffered }),
		columnar.Number(func(s *summary) *uint8 { return &s.latentOffered }))
	calibrationTable = columnar.NewTable("classifier.calibration", columnar.Number(itself[float64]))
	labelTable       = columnar.NewTable("classifier.labels", columnar.String(itself[string]))
	termTable        = columnar.NewTable("classifier.terms", columnar.String(itself[string]))
	keyTable         = columnar.NewTable("classifier.keys", columnar.Number(itself[uint64]))
	integerTable     = columnar.NewTable("classifier.integers", columnar.Number(itself[uint32]))
	floatTable       = columnar.NewTable("classifier.floats", columnar.Number(itself[float32]))
)

// part ties one table of the envelope to one slice.
type part struct {
	write func() arrow.Record
	read  func(arrow.Record) error
}

func partOf[R any](table columnar.Table[R], rows *[]R) part {
	return part{
		write: func() arrow.Record { return table.Record(*rows) },
		read: func(record arrow.Record) (err error) {
			*rows, err = table.Rows(record)
			return err
		},
	}
}

// parts lists the envelope's tables in order.
func (m *Model) parts(summaries *[]summary, calibration *[]float64) []part {
	parts := []part{
		partOf(summaryTable, summaries), partOf(calibrationTable, calibration),
		partOf(labelTable, &m.fit.Labels), partOf(integerTable, &m.fit.Sizes),
		partOf(termTable, &m.terms), partOf(integerTable, &m.fit.Terms), partOf(floatTable, &m.fit.IDF),
		partOf(keyTable, &m.fit.Keys),
	}
	for _, machine := range []*classify.Machine{&m.fit.Plain, &m.fit.Weighted} {
		parts = slices.Concat(parts, []part{partOf(floatTable, &machine.Bias)}, matrixParts(&machine.Weights), matrixParts(&machine.Duals))
	}
	for _, aid := range []*classify.Aid{&m.fit.Wording, &m.fit.Latent} {
		parts = append(parts, partOf(integerTable, &aid.Features), partOf(floatTable, &aid.IDF), partOf(floatTable, &aid.Bias))
		parts = append(parts, matrixParts(&aid.Weights)...)
	}
	return parts
}

func matrixParts(matrix *classify.Sparse) []part {
	return []part{partOf(integerTable, &matrix.Starts), partOf(integerTable, &matrix.Columns), partOf(floatTable, &matrix.Values)}
}

// Encode returns the model as Arrow tables in an envelope.
func (m *Model) Encode() ([]byte, error) {
	fit := &m.fit
	summaries, calibration := []summary{{
		asOf: m.asOf, documents: m.documents, nextRow: m.nextRow, given: m.given, unlabelled: m.unlabelled,
		wordingShare: fit.Shares[0], latentShare: fit.Shares[1], wordingOffered: columnar.Bit(fit.Offered[0]), latentOffered: columnar.Bit(fit.Offered[1]),
		tooLarge: columnar.Bit(fit.TooLarge), multiLabel: columnar.Bit(fit.MultiLabel), plainPruned: columnar.Bit(fit.Plain.Pruned), weightedPruned: columnar.Bit(fit.Weighted.Pruned),
		cost: fit.C, blend: fit.Blend, threshold: fit.Threshold, thresholdSlope: fit.ThresholdSlope,
		heldOut: uint64(fit.HeldOut), changes: uint64(fit.Changes),
	}}, fit.Calibration[:]
	var tables []arrow.Record
	for _, p := range m.parts(&summaries, &calibration) {
		tables = append(tables, p.write())
	}
	return columnar.Seal(modelMagic, tables...)
}

// Decode reads what [Model.Encode] wrote, now or in the first release.
func Decode(data []byte) (*Model, error) {
	var (
		m           = new(Model)
		summaries   []summary
		calibration []float64
	)
	parts := m.parts(&summaries, &calibration)
	tables, err := columnar.Open(modelMagic, data, firstTables)
	if err != nil {
		return nil, err
	}
	isFirst := len(tables) < len(parts)
	if isFirst {
		parts = parts[:firstTables]
		parts[0] = partOf(summaryTable.First(firstSummaryColumns), &summaries)
	}
	for i, p := range parts {
		err = errors.Join(err, p.read(tables[i]))
	}
	if err != nil {
		return nil, err
	}
	if len(summaries) != 1 || len(calibration) != classify.CalibrationSize || len(m.terms) != len(m.fit.Terms) {
		return nil, fmt.Errorf("%w: its tables have the wrong lengths", classify.ErrDamagedModel)
	}
	s := summaries[0]
	m.asOf, m.documents, m.nextRow, m.given, m.unlabelled = s.asOf, s.documents, s.nextRow, s.given, s.unlabelled
	m.fit.TooLarge, m.fit.Plain.Pruned, m.fit.Weighted.Pruned = s.tooLarge != 0, s.plainPruned != 0, s.weightedPruned != 0
	m.fit.Constants = classify.Constants{
		C: s.cost, Blend: s.blend, MultiLabel: s.multiLabel != 0, Threshold: s.threshold, ThresholdSlope: s.thresholdSlope,
		Calibration: [classify.CalibrationSize]float64(calibration), HeldOut: int(s.heldOut), Changes: int(s.changes),
		Shares: [classify.Aids]float64{s.wordingShare, s.latentShare}, Offered: [classify.Aids]bool{s.wordingOffered != 0, s.latentOffered != 0},
	}
	m.fit.Sampled = m.sampled()
	if isFirst {
		m.inferGiven()
	}
	for _, aid := range []*classify.Aid{&m.fit.Wording, &m.fit.Latent} {
		if !aid.Fitted() {
			*aid = classify.Aid{}
		}
	}
	return m, m.fit.Validate()
}

// inferGiven supplies the count of labels, which the first release did not store.
func (m *Model) inferGiven() {
	for _, size := range m.fit.Sizes {
		m.given += uint64(size)
	}
	if m.fit.TooLarge { // It learnt nothing, so every label is news to it.
		m.nextRow = 0
	}
}
