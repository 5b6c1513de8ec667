package api

import "github.com/fqstream/fqstream/schema"

// Vectors is the query behind the export of vectors.
var Vectors = Command[schema.VectorsQuery, schema.Vectors]{"vectors",
	vectorList{flat(func(r *schema.Vectors) *[]schema.Vector { return &r.Vectors })}}

// vectorList knows that its items are wide, which spares encoding many pages' worth to make each one.
type vectorList struct{ List[schema.Vectors] }

func (vectorList) itemBytes(reply *schema.Vectors) int {
	const idBytes, numberBytes = 64, 14
	return idBytes + numberBytes*len(reply.Topics)
}
