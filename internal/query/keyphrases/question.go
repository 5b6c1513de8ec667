// Package keyphrases gives a text or a stored document its best phrases, weighed by the corpus.
package keyphrases

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Keyphrases is the question of which phrases name a text's subject.
var Keyphrases = query.Question[schema.KeyphrasesQuery, schema.Keyphrases]{
	Name: "keyphrases", Summary: "The best phrases of a text, a stored document or several documents", Example: `{"document":"n001","top":5}`, Answer: answer,
	List: query.Flat(func(r *schema.Keyphrases) *[]schema.DocumentKeyphrases { return &r.Results }),
	// The predictions job does this one's work, so it has only settings.
	Jobs: []query.Job{{Name: schema.JobKeyphrases, Defaults: query.Every(0, 5), Applies: func(schema.Corpus) bool { return false }}},
}

// mostDocuments bounds one request.
const mostDocuments = 10_000

// Check says what is wrong with a request, before a corpus is opened.
func Check(q schema.KeyphrasesQuery) error {
	given := 0
	for _, has := range []bool{q.Text != nil, q.Document != nil, q.Documents != nil} {
		if has {
			given++
		}
	}
	if given != 1 {
		return schema.Errorf(schema.CodeBadRequest, `give one of "text", "document" and "documents"`)
	}
	if len(q.Documents) > mostDocuments {
		return schema.Errorf(schema.CodeTooLarge, "the request has %d documents, and the limit is %d: send them in parts", len(q.Documents), mostDocuments)
	}
	return nil
}

func answer(ctx context.Context, c *query.Corpus, q schema.KeyphrasesQuery) (*schema.Keyphrases, error) {
	top, topErr := query.Top(q.List)
	f, err := filter.New(q.Filter)
	if err = cmp.Or(Check(q), topErr, err); err != nil {
		return nil, err
	}
	// all has the stored documents, and chosen weighs the words.
	compute := func(all, chosen *counts.Snapshot) (*schema.Keyphrases, error) {
		finder, err := NewFinder(c, chosen, top, q.ExcludeTerms)
		if err != nil {
			return nil, err
		}
		reply := new(schema.Keyphrases)
		switch {
		case q.Text != nil:
			reply.DocumentKeyphrases = new(finder.describe(document.Line{Text: []byte(*q.Text)}))
		case q.Document != nil:
			reply.DocumentKeyphrases, err = finder.describeStored(ctx, all, string(*q.Document))
		default:
			reply.Results, err = finder.describeEach(ctx, q.Documents)
		}
		finder.Release()
		return reply, err
	}
	if q.Document == nil {
		return query.AsIfOnly(ctx, c, store.NeedTerms, f, func(s *counts.Snapshot) (*schema.Keyphrases, error) { return compute(nil, s) })
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Keyphrases, error) {
		if f.All() {
			return compute(corpus.Snapshot, corpus.Snapshot)
		}
		return compute(corpus.Snapshot, corpus.Snapshot.Only(choice.Documents))
	})
}

func (f *Finder) describe(line document.Line) schema.DocumentKeyphrases {
	result := schema.DocumentKeyphrases{ID: line.ID, Keyphrases: f.Best(line.Title, line.Text)}
	if line.Meta != "" {
		result.Meta = json.RawMessage(line.Meta)
	}
	if len(result.Keyphrases) == 0 {
		result.Reason = "the text has no word that could name a subject"
	}
	return result
}

func (f *Finder) describeEach(ctx context.Context, documents []json.RawMessage) ([]schema.DocumentKeyphrases, error) {
	parser, results := document.NewParser(f.corpus.Settings().Limits), make([]schema.DocumentKeyphrases, len(documents))
	for i, data := range documents {
		line, err := parser.ParseText(data)
		if err != nil {
			return nil, schema.Errorf(schema.CodeBadRequest, "document %d: %v", i+1, err)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		results[i] = f.describe(line)
	}
	return results, nil
}

func (f *Finder) describeStored(ctx context.Context, s *counts.Snapshot, id string) (*schema.DocumentKeyphrases, error) {
	ref, found := s.Documents.WithID(id)
	if !found {
		return nil, query.NoDocument(id)
	}
	text, found, err := f.corpus.Reader.Texts(s).Find(ctx, ref)
	result := f.describe(document.Line{ID: id, Meta: ref.Document().Meta, Title: text.Title, Text: text.Body})
	if !found {
		result.Reason = f.corpus.NoText()
	}
	return &result, err
}
