package search

import (
	"context"
	"runtime"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query/topics"
)

// Indexes holds a corpus's inverted indexes, which no model affects. The zero value is ready.
type Indexes struct {
	segments counts.PerSegment[retrieval.Index]
}

// Of returns an index for each part of a snapshot.
func (x *Indexes) Of(ctx context.Context, snapshot *counts.Snapshot) ([]*retrieval.Index, error) {
	return x.segments.Of(snapshot.Documents, runtime.GOMAXPROCS(0), func(segment *counts.Segment) (*retrieval.Index, error) {
		return counts.Checked(counts.Rows{Segment: segment}, snapshot.Terms, func(documents bag.Documents) (*retrieval.Index, error) {
			return retrieval.NewIndex(ctx, documents)
		})
	})
}

// searcher ranks the live documents with this tag, or all if it is empty. Unless
// it is nil, shown says which of them may be returned. Ties go in order of id.
func searcher(v *topics.View, indexes []*retrieval.Index, tag string, shown func(counts.Ref) bool) *retrieval.Searcher {
	parts := v.Snapshot.Documents.Parts()
	segments := make([]retrieval.Segment, len(parts))
	for i := range parts {
		part, segment := &parts[i], &segments[i]
		segment.Absent = func(row int) bool {
			return !part.Live(row) || !counts.Ref{Segment: part.Segment, Index: row}.HasTag(tag)
		}
		if shown != nil {
			segment.Hidden = func(row int) bool { return !shown(counts.Ref{Segment: part.Segment, Index: row}) }
		}
		if v.Vectors != nil {
			segment.Vectors = v.Vectors[i]
		}
		if indexes != nil {
			segment.Index = indexes[i]
		}
	}
	return retrieval.New(segments, v.Space, func(a, b retrieval.Ref) int { return strings.Compare(v.Document(a).ID(), v.Document(b).ID()) })
}
