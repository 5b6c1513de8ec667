package schema

import "github.com/apache/arrow/go/v15/arrow"

// Table returns the Arrow schema of a table of a batch, a segment, a text part or a model, by the
// name that docs/formats.md gives it, or nil if there is no such table.
func Table(name string) *arrow.Schema {
	for _, group := range []map[string][]arrow.Field{tables, classifierTables, latentTables} {
		if fields, known := group[name]; known {
			return arrow.NewSchema(fields, nil)
		}
	}
	return nil
}

var (
	uint8Type     = arrow.PrimitiveTypes.Uint8
	uint32Type    = arrow.PrimitiveTypes.Uint32
	uint64Type    = arrow.PrimitiveTypes.Uint64
	stringType    = arrow.BinaryTypes.String
	bytesType     = arrow.BinaryTypes.Binary
	stringsType   = arrow.ListOf(arrow.BinaryTypes.String)
	timestampType = arrow.FixedWidthTypes.Timestamp_us
)

var tables = map[string][]arrow.Field{
	"batch.origin": {
		{Name: "incarnation", Type: stringType},
	},
	"batch.messages": {
		{Name: "seq", Type: uint64Type},
		{Name: "arrival", Type: timestampType},
		{Name: "kind", Type: uint8Type},
		{Name: "lines", Type: uint32Type},
		{Name: "rejected", Type: uint32Type},
		{Name: "listed", Type: uint32Type},
		{Name: "oversized", Type: uint32Type},
	},
	"batch.lines": {
		{Name: "op", Type: uint8Type},
		{Name: "id", Type: stringType},
		{Name: "time", Type: timestampType},
		{Name: "labels", Type: stringsType},
		{Name: "tags", Type: stringsType},
		{Name: "meta", Type: stringType},
		{Name: "preview", Type: stringType},
		{Name: "postings", Type: bytesType},
		{Name: "runs", Type: bytesType},
	},
	"batch.terms": {
		{Name: "term", Type: stringType},
		{Name: "display", Type: stringType},
		{Name: "votes", Type: uint32Type},
	},
	"batch.rejections": {
		{Name: "file", Type: stringType},
		{Name: "line", Type: uint64Type},
		{Name: "reason", Type: stringType},
		{Name: "excerpt", Type: stringType},
	},
	"batch.places": {
		{Name: "offset", Type: uint32Type},
		{Name: "length", Type: uint32Type},
	},
	"terms.names": {
		{Name: "id", Type: uint32Type},
		{Name: "term", Type: stringType},
		{Name: "display", Type: stringType},
	},
	"terms.sums": {
		{Name: "id", Type: uint32Type},
		{Name: "frequency", Type: uint64Type},
		{Name: "documents", Type: uint32Type},
		{Name: "spread_high", Type: uint64Type},
		{Name: "spread_low", Type: uint64Type},
	},
	"segment.documents": {
		{Name: "row", Type: uint64Type},
		{Name: "written", Type: uint64Type},
		{Name: "seq", Type: uint64Type},
		{Name: "id", Type: stringType},
		{Name: "time", Type: timestampType},
		{Name: "labels", Type: stringsType},
		{Name: "tags", Type: stringsType},
		{Name: "meta", Type: stringType},
		{Name: "preview", Type: stringType},
		{Name: "tokens", Type: uint32Type},
		{Name: "postings", Type: bytesType},
		{Name: "runs", Type: bytesType},
	},
	"text.documents": {
		{Name: "written", Type: uint64Type},
		{Name: "block", Type: uint32Type},
		{Name: "title_bytes", Type: uint32Type},
		{Name: "text_bytes", Type: uint32Type},
	},
	"text.blocks": {
		{Name: "data", Type: bytesType},
	},
	"segment.removals": {
		{Name: "row", Type: uint64Type},
	},
}
