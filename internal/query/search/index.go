package search

import (
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query/topics"
)

// searcher ranks as if only the present documents existed, and returns those of them that the view has chosen. Ties go in order of id.
func searcher(v *topics.View, indexes []*bag.Index, present *counts.Documents) *retrieval.Searcher {
	parts := v.Snapshot.Documents.Parts()
	segments := make([]retrieval.Segment, len(parts))
	for i, part := range parts {
		segment := &segments[i]
		if segment.Absent = present.Lacking(part.Segment); v.Chosen() != present {
			segment.Hidden = v.Chosen().Lacking(part.Segment)
		}
		if v.Vectors != nil {
			segment.Vectors = v.Vectors[i]
		}
		if indexes != nil {
			segment.Index = indexes[i]
		}
	}
	size := retrieval.Size{Documents: int(v.Snapshot.Tally.Documents), Tokens: v.Snapshot.Tally.Tokens}
	if present != v.Snapshot.Documents {
		size = retrieval.Measure(segments)
	}
	return retrieval.New(segments, size, v.Space, func(a, b retrieval.Ref) int { return v.Document(a).CompareID(v.Document(b)) })
}
