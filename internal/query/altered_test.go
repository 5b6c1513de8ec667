package query_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestNothingGoesOutOfWorkWhoseCacheWasWrittenTo(t *testing.T) {
	url := testbed.Broker(t)
	env := testbed.Env(t, url)
	env.Unattended = func() bool { return true }
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	seq, err := corpus.Docs.Publish(t.Context(), store.NewID(), []byte(`{"id":"a","text":"oak"}`))
	testbed.Must(t, err)
	_, err = corpus.Counts.Committed(t.Context(), seq)
	testbed.Must(t, errors.Join(err, stages.Stop(nil)))

	var dir string
	// spoil reads the documents, and then lengthens their files as another program might.
	spoil := func(ctx context.Context, c *query.Corpus) (*schema.Stats, error) {
		return query.FromSnapshot(ctx, c, store.NeedDocuments, func(*counts.Snapshot) (*schema.Stats, error) {
			paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
			for _, path := range paths {
				err = errors.Join(err, os.Truncate(path, 1<<20))
			}
			return new(schema.Stats), err
		})
	}
	question := query.Question[schema.Query, schema.Stats]{
		Name: schema.JobTerms,
		Answer: func(ctx context.Context, c *query.Corpus, _ schema.Query) (*schema.Stats, error) {
			return spoil(ctx, c)
		},
		Score: &query.Score[schema.Stats]{
			Compute: func(ctx context.Context, c *query.Corpus, _ int) (*schema.Stats, error) { return spoil(ctx, c) },
			View:    func(*render.Page, *schema.Stats, int) {},
		},
	}
	events := query.Log[schema.Stats, schema.Stats]{Subject: schema.SubjectAlerts}

	for name, work := range map[string]func(context.Context, *query.Corpus) error{
		"a reply": func(ctx context.Context, c *query.Corpus) error {
			_, err := question.Describe().Handle(ctx, c, nil)
			return err
		},
		"a score": func(ctx context.Context, c *query.Corpus) error {
			return c.Guard(ctx, func(ctx context.Context) error { return question.Publish(ctx, c, 1) })
		},
		"an event": func(ctx context.Context, c *query.Corpus) error {
			return c.Guard(ctx, func(ctx context.Context) error {
				cursor, err := spoil(ctx, c)
				return errors.Join(err, events.Append(ctx, c, nil, nil, cursor))
			})
		},
		"a model": func(ctx context.Context, c *query.Corpus) error {
			_, err := new(query.ModelSlot[schema.Stats]).Current(ctx, c, query.ModelKind[schema.Stats]{
				Name: "lsi", Settings: func(schema.Corpus) string { return "" },
				Fit: func(ctx context.Context, _ schema.Corpus, _ *counts.Snapshot, _ *schema.Stats, _ int) (*schema.Stats, error) {
					return spoil(ctx, c)
				},
				Encode: func(*schema.Stats) ([]byte, error) { return []byte("model"), nil },
			}, query.Awaited)
			return err
		},
	} {
		dir = t.TempDir()
		opened, err := env.Catalog.WithCache(cache.New(cache.Options{Dir: dir})).Open(t.Context(), "news")
		testbed.Must(t, err)
		if err := work(t.Context(), &query.Corpus{Corpus: opened, Reader: store.NewReader(opened), Alive: t.Context()}); !errors.Is(err, cache.ErrAltered) {
			t.Errorf("making %s gave %v", name, err)
		}
	}
	score, scoreErr := corpus.Results.Last(t.Context(), schema.JobTerms)
	cursor, cursorErr := corpus.Logs[schema.SubjectAlerts].Cursor(t.Context())
	model, err := corpus.Models.Latest(t.Context(), "lsi")
	if testbed.Must(t, errors.Join(err, scoreErr, cursorErr)); score.AsOf > 0 || len(cursor) > 0 || model.Object != "" {
		t.Errorf("the broker has the score %s, the cursor %s and the model %q", score.Data, cursor, model.Object)
	}
}
