package search

import (
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query/topics"
)

// searcher ranks the live documents with this tag, or all if it is empty. Unless
// it is nil, shown says which of them may be returned. Ties go in order of id.
func searcher(v *topics.View, indexes []*bag.Index, tag string, shown func(counts.Ref) bool) *retrieval.Searcher {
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
	return retrieval.New(segments, v.Space, func(a, b retrieval.Ref) int { return v.Document(a).CompareID(v.Document(b)) })
}
