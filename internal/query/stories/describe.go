package stories

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/cluster"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/schema"
)

const (
	// describingDocuments bounds the documents that are read for a story's terms and examples. More are sampled evenly.
	describingDocuments = 500
	headlineRunes       = 120
)

// describer writes stories for people.
type describer struct {
	groups.Request
	snapshot *counts.Snapshot
	find     filter.FindText
	// visible removes markup, if the corpus does.
	visible func([]byte) []byte
}

func newDescriber(c *query.Corpus, corpus filter.Corpus, request groups.Request) (describer, error) {
	analyzer, err := c.Analyzer()
	return describer{request, corpus.Snapshot, corpus.Texts(nil), analyzer.Visible}, err
}

// describe returns the story that has these documents, of which there is at least one.
func (d describer) describe(ctx context.Context, id uint64, members []counts.Ref) (schema.Story, error) {
	byTime := func(a, b counts.Ref) int { return cmp.Compare(a.Time(), b.Time()) }
	story := schema.Story{
		ID: id, Documents: len(members), Examples: []schema.TrendExample{},
		First: time.UnixMicro(slices.MinFunc(members, byTime).Time()).UTC(), Last: time.UnixMicro(slices.MaxFunc(members, byTime).Time()).UTC(),
	}
	var (
		sample   = make([]counts.Ref, min(len(members), describingDocuments))
		profiles = make([][]cluster.Weight, len(sample))
		centroid = map[uint64]float64{}
		postings []bag.Posting
	)
	for i := range sample {
		sample[i] = members[i*len(members)/len(sample)]
		postings = sample[i].Postings(postings[:0])
		profiles[i] = profile(nil, postings, d.snapshot)
		for _, w := range profiles[i] {
			centroid[w.Term] += float64(w.Value) / float64(len(sample))
		}
	}
	centrality := make([]float64, len(sample))
	for i, weights := range profiles {
		for _, w := range weights {
			centrality[i] += float64(w.Value) * centroid[w.Term]
		}
	}
	central := topk.Of(centrality, max(d.Examples, 1), nil)
	for _, i := range central[:min(len(central), d.Examples)] {
		story.Examples = append(story.Examples, query.ExampleOf(sample[i]))
	}
	var err error
	story.Terms = d.terms(centroid)
	story.Headline, err = d.headline(ctx, sample[central[0]])
	return story, cmp.Or(err, ctx.Err())
}

func (d describer) terms(centroid map[uint64]float64) []schema.GroupTerm {
	terms := []schema.GroupTerm{}
	for id := range centroid {
		if name := d.snapshot.Terms.Name(uint32(id)); groups.Readable(name.Term) && !d.Hidden[name.Term] {
			terms = append(terms, schema.GroupTerm{Term: name.Term, Display: name.Display, Score: centroid[id]})
		}
	}
	slices.SortFunc(terms, func(a, b schema.GroupTerm) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Term, b.Term))
	})
	return slices.Clone(query.First(terms, groups.TermsListed))
}

// headline returns a document's title or first line. Without its text, the preview stands in.
func (d describer) headline(ctx context.Context, ref counts.Ref) (string, error) {
	text, found, err := d.find(ctx, ref)
	line, _, _ := strings.Cut(ref.Document().Preview, " — ")
	if found {
		for _, part := range [][]byte{text.Body, text.Title} {
			first, _, _ := bytes.Cut(bytes.TrimSpace(d.visible(part)), []byte("\n"))
			line = cmp.Or(strings.TrimSpace(string(first[:min(len(first), 8*headlineRunes)])), line)
		}
	}
	if runes := []rune(line); len(runes) > headlineRunes {
		line = strings.TrimSpace(string(runes[:headlineRunes-1])) + "…"
	}
	return line, err
}
