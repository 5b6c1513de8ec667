package topics

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// Format is the version of both stored forms. It is part of a stored model's
// settings, so a scorer that meets another version fits again.
const Format = 1

type schemeRow struct {
	weighting string
	minDF     uint64
	normalize uint8
}

func rowOf(s lsi.Scheme) schemeRow {
	return schemeRow{string(s.Weighting), uint64(s.MinDF), columnar.Bit(s.Normalize)}
}

func (r schemeRow) scheme() lsi.Scheme {
	return lsi.Scheme{Weighting: lsi.Weighting(r.weighting), MinDF: int(r.minDF), Normalize: r.normalize != 0}
}

type fitRow struct {
	schemeRow
	documents, wanted uint64
	rule              string
	estimated, capped uint8
	lastTopic         uint32
	drift, agreement  float64
}

type termRow struct {
	term   string
	global float64
	energy float32
}

type partRow struct{ population, vocabulary uint64 }

func partRecord(part lsi.Part) arrow.Record {
	return partTable.Record([]partRow{{uint64(part.Population), uint64(part.Vocabulary)}})
}

// partOf reads the tables that follow those of the first release.
func partOf(later []arrow.Record) (lsi.Part, error) {
	if len(later) == 0 {
		return lsi.Part{}, nil
	}
	row, err := onlyRow(partTable, later[0])
	return lsi.Part{Population: int(row.population), Vocabulary: int(row.vocabulary)}, err
}

type topicRow struct {
	id    uint32
	value float64
}

var (
	modelMagic = columnar.Magic{'F', 'Q', 'L', 'S'}

	fitTable = columnar.NewTable("lsi.fit",
		columnar.String(func(r *fitRow) *string { return &r.weighting }),
		columnar.Number(func(r *fitRow) *uint64 { return &r.minDF }),
		columnar.Number(func(r *fitRow) *uint8 { return &r.normalize }),
		columnar.Number(func(r *fitRow) *uint64 { return &r.documents }),
		columnar.String(func(r *fitRow) *string { return &r.rule }),
		columnar.Number(func(r *fitRow) *uint64 { return &r.wanted }),
		columnar.Number(func(r *fitRow) *uint8 { return &r.estimated }),
		columnar.Number(func(r *fitRow) *uint8 { return &r.capped }),
		columnar.Number(func(r *fitRow) *uint32 { return &r.lastTopic }),
		columnar.Number(func(r *fitRow) *float64 { return &r.drift }),
		columnar.Number(func(r *fitRow) *float64 { return &r.agreement }))
	termTable = columnar.NewTable("lsi.terms",
		columnar.String(func(r *termRow) *string { return &r.term }),
		columnar.Number(func(r *termRow) *float64 { return &r.global }),
		columnar.Number(func(r *termRow) *float32 { return &r.energy }))
	topicTable = columnar.NewTable("lsi.topics",
		columnar.Number(func(r *topicRow) *uint32 { return &r.id }),
		columnar.Number(func(r *topicRow) *float64 { return &r.value }))
	// partTable ends both kinds of model. The first release neither writes it nor reads it.
	partTable = columnar.NewTable("lsi.part",
		columnar.Number(func(r *partRow) *uint64 { return &r.population }),
		columnar.Number(func(r *partRow) *uint64 { return &r.vocabulary }))
	loadingTable = columnar.NewTable("lsi.loadings",
		columnar.Number(func(loading *float32) *float32 { return loading }))
)

// Encode returns the model as Arrow tables in an envelope.
func (m *Model) Encode() ([]byte, error) {
	fit := fitRow{
		schemeRow: rowOf(m.Scheme), documents: uint64(m.Documents), wanted: uint64(m.Wanted), rule: string(m.Rule),
		estimated: columnar.Bit(m.Estimated), capped: columnar.Bit(m.Capped), lastTopic: m.LastTopicID, drift: m.Drift, agreement: m.Agreement,
	}
	terms, topics := make([]termRow, len(m.names)), make([]topicRow, m.Rank())
	for i, name := range m.names {
		terms[i] = termRow{name, m.Global[i], m.Energy[i]}
	}
	for j, id := range m.TopicIDs {
		topics[j] = topicRow{id, m.SingularValues[j]}
	}
	return columnar.Seal(modelMagic,
		fitTable.Record([]fitRow{fit}), termTable.Record(terms), topicTable.Record(topics), columnar.Share(loadingTable, m.Loadings), partRecord(m.Part))
}

// Decode reads and checks what [Model.Encode] wrote.
func Decode(data []byte) (*Model, error) {
	tables, err := columnar.Open(modelMagic, data, 4)
	if err != nil {
		return nil, err
	}
	fit, fitErr := onlyRow(fitTable, tables[0])
	terms, termsErr := termTable.Rows(tables[1])
	topics, topicsErr := topicTable.Rows(tables[2])
	_, loadingsErr := loadingTable.View(tables[3])
	part, partErr := partOf(tables[4:])
	if err := cmp.Or(fitErr, termsErr, topicsErr, loadingsErr, partErr); err != nil {
		return nil, err
	}
	m := &Model{own: true, Model: &lsi.Model{
		Scheme: fit.scheme(), Documents: int(fit.documents), Part: part, Wanted: int(fit.wanted), Rule: lsi.Rule(fit.rule),
		Estimated: fit.estimated != 0, Capped: fit.capped != 0, LastTopicID: fit.lastTopic, Drift: fit.drift, Agreement: fit.agreement,
		Loadings: columnar.Values[float32](tables[3].Column(0)),
	}}
	m.names, m.Global, m.Energy = make([]string, len(terms)), make([]float64, len(terms)), make([]float32, len(terms))
	for i, row := range terms {
		m.names[i], m.Global[i], m.Energy[i] = row.term, row.global, row.energy
	}
	for _, row := range topics {
		m.TopicIDs, m.SingularValues = append(m.TopicIDs, row.id), append(m.SingularValues, row.value)
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

func onlyRow[R any](table columnar.Table[R], record arrow.Record) (row R, err error) {
	rows, err := table.Rows(record)
	if err != nil {
		return row, err
	}
	if len(rows) != 1 {
		return row, fmt.Errorf("%w: its first table has %d rows, not 1", columnar.ErrDamaged, len(rows))
	}
	return rows[0], nil
}
