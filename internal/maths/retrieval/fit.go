package retrieval

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// Agreement is the mean overlap between BM25's and LSI's first trialDepth hits. Each trial's
// query is trialTokens tokens drawn from one document, which is left out of both rankings.
const (
	trials      = 256
	trialTokens = 10
	trialDepth  = 20
	// trialDocuments bounds the cost on a large corpus.
	trialDocuments = 20_000
)

// Fit is [lsi.Fit] that also measures the model's agreement, which hybrid search needs.
//
// LSI helps where its ranking mostly agrees with BM25's, and adds what exact words miss.
// Where the space is too coarse for the corpus, it agrees little and misleads.
// The agreement tells these two cases apart without any relevance judgments.
func Fit(ctx context.Context, corpus bag.Documents, o lsi.Options) (*lsi.Space, error) {
	space, err := lsi.Fit(ctx, corpus, o)
	// A space of one dimension cannot tell documents apart, so its agreement is not measured.
	// A positive drift means that the corpus has changed little, and lsi.Fit has kept the previous agreement.
	if err != nil || space.Rank() < 2 || space.Drift > 0 {
		return space, err
	}
	if space.Agreement, err = agreement(ctx, sample{corpus}, space, o); err != nil {
		return nil, err
	}
	return space, nil
}

// sample is at most trialDocuments of a corpus, evenly spaced.
type sample struct{ corpus bag.Documents }

func (s sample) Len() int { return min(s.corpus.Len(), trialDocuments) }

func (s sample) Postings(dst []bag.Posting, row int) []bag.Posting {
	return s.corpus.Postings(dst, int(int64(row)*int64(s.corpus.Len())/int64(s.Len())))
}

func agreement(ctx context.Context, documents bag.Documents, space *lsi.Space, o lsi.Options) (float64, error) {
	index, err := bag.NewIndex(ctx, documents)
	if err != nil {
		return 0, err
	}
	vectors, err := space.FoldAll(ctx, documents, o.Workers)
	if err != nil {
		return 0, err
	}
	var sources []int
	for row, reach := range vectors.Reach {
		if reach > 0 {
			sources = append(sources, row)
		}
	}
	if len(sources) == 0 {
		return 0, nil
	}
	segments := []Segment{{Index: index, Vectors: vectors}}
	s := New(segments, Measure(segments), space, nil)
	// In a small corpus, any two long lists would overlap by chance.
	depth := min(trialDepth, 1+documents.Len()/trialDepth)
	shared := make([]int, trials)
	linalg.NewTeam(ctx, o.Workers).Each(trials, 1, func(trial, _ int) {
		source := sources[trial*len(sources)/trials]
		rng := rand.New(rand.NewPCG(o.Seed, uint64(trial)))
		shared[trial] = s.overlap(drawTokens(documents.Postings(nil, source), rng), source, depth)
	})
	total := 0
	for _, count := range shared {
		total += count
	}
	return float64(total) / float64(trials*depth), ctx.Err()
}

// drawTokens returns trialTokens of a document's tokens, without replacement. It overwrites the document.
func drawTokens(document []bag.Posting, rng *rand.Rand) []bag.Posting {
	var left uint64
	for _, p := range document {
		left += uint64(p.Count)
	}
	query := make([]bag.Posting, len(document))
	for range min(trialTokens, left) {
		token, i := rng.Uint64N(left), 0
		for ; token >= uint64(document[i].Count); i++ {
			token -= uint64(document[i].Count)
		}
		query[i] = bag.Posting{Term: document[i].Term, Count: query[i].Count + 1}
		document[i].Count--
		left--
	}
	return slices.DeleteFunc(query, func(p bag.Posting) bool { return p.Count == 0 })
}

// overlap counts the documents, other than the source, that are in the first depth hits of both BM25 and LSI.
func (s *Searcher) overlap(query []bag.Posting, source, depth int) int {
	held := s.held(query)
	byWords, shared := without(s.bestShown(held.bm25, depth+1), source, depth), 0
	for _, hit := range without(s.nearest(s.space.Fold(query), lsi.NewNestedProbe, depth+1), source, depth) {
		if slices.ContainsFunc(byWords, func(other topk.Entry) bool { return other.Item == hit.Item }) {
			shared++
		}
	}
	return shared
}
