package columnar

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// Share is like [Table.Record] for a table of one column of numbers, but the record uses values without copying them.
func Share[N number](t Table[N], values []N) arrow.Record {
	column := array.MakeFromData(numberData(t.schema.Field(0).Type, values))
	return array.NewRecord(t.schema, []arrow.Array{column}, int64(len(values)))
}
