//go:build unix

package store_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// cached is a corpus of ten documents, whose stages put even the smallest object in their cache.
type cached struct {
	*store.Corpus
	t   *testing.T
	dir string
	// catalog is a client's, with no part in that cache.
	catalog *store.Catalog
}

func newCached(t *testing.T) *cached {
	url := testbed.Broker(t)
	client := testbed.Env(t, url)
	c := &cached{Corpus: testbed.Corpus(t, client, testbed.Settings(t, "news")), t: t, dir: t.TempDir(), catalog: client.Catalog}
	start := func() *embedded.Stages {
		env := testbed.Env(t, url)
		env.Catalog, env.Unattended = env.Catalog.WithCache(cache.New(cache.Options{Dir: c.dir})), func() bool { return true }
		stages, err := embedded.StartStages(env)
		testbed.Must(t, err)
		return stages
	}
	lines := `{"id":"secret","text":"the code is swordfish"}`
	for i := range 9 {
		lines += fmt.Sprintf("\n"+`{"id":%d,"text":"kept %[1]d"}`, i)
	}
	first := start()
	c.send(lines)
	testbed.Must(t, first.Stop(nil))
	second := start() // Its aggregator maps the segment, where the first had it on the heap.
	t.Cleanup(func() { testbed.Must(t, second.Stop(nil)) })
	c.send(`{"id":"nobody","delete":true}`)
	testbed.Must(t, c.read("secret", "the code is swordfish"))
	return c
}

func (c *cached) send(lines string) {
	seq, err := c.Docs.Publish(c.t.Context(), store.NewID(), []byte(lines))
	testbed.Must(c.t, err)
	_, err = c.Counts.Committed(c.t.Context(), seq)
	testbed.Must(c.t, err)
}

// read asks for a document by its id and by its last word. A refusal is returned, and a wrong answer fails the test.
func (c *cached) read(id, text string) error {
	got, err := remote.Ask(c.t.Context(), c.Conn(), "news", documents.Get, schema.GetQuery{ID: schema.Name(id)})
	if err != nil {
		return err
	}
	word := text[strings.LastIndex(text, " ")+1:]
	found, err := remote.Ask(c.t.Context(), c.Conn(), "news", search.Search, schema.SearchQuery{Text: &word, Mode: schema.ModeBM25})
	if err == nil && (*got.Text != text || len(found.Hits) != 1 || found.Hits[0].ID != id || found.Hits[0].Preview != text) {
		c.t.Fatalf("document %s reads %q, and its word finds %+v", id, *got.Text, found.Hits)
	}
	return err
}

func (c *cached) files() []string {
	paths, err := filepath.Glob(filepath.Join(c.dir, "*", "*"))
	testbed.Must(c.t, err)
	return paths
}

func (c *cached) holders(wanted string) (paths []string) {
	for _, path := range c.files() {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(wanted)) {
			paths = append(paths, filepath.Base(path))
		}
	}
	return paths
}

func TestRemovedTextAndDroppedCorporaLeaveTheCache(t *testing.T) {
	c := newCached(t)
	if holders := c.holders("swordfish"); len(holders) != 2 { // So short a text is stored as it is.
		t.Fatalf("the preview and the text are in %v", holders)
	}
	c.send(`{"id":"secret","delete":true}`)
	_, err := c.Counts.Compact(t.Context())
	testbed.Must(t, err)
	testbed.Must(t, c.read("8", "kept 8"))
	if holders := c.holders("swordfish"); len(holders) > 0 || len(c.files()) == 0 {
		t.Errorf("of %d files, the removed text is still in %v", len(c.files()), holders)
	}
	testbed.Must(t, c.catalog.Drop(t.Context(), "news"))
	testbed.Eventually(t, "the cache is empty", func() bool { return len(c.files()) == 0 })
}

func TestNoHarmToACacheInUseGivesAWrongAnswerOrCount(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"changed": func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, bytes.ReplaceAll(data, []byte("s"), []byte("z")), 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCached(t)
			for _, path := range c.files() {
				testbed.Must(t, harm(path))
			}
			if err := c.read("secret", "the code is swordfish"); err != nil && (name == "deleted" || !strings.Contains(err.Error(), cache.ErrAltered.Error())) {
				t.Errorf("the first query gave %v", err)
			}
			testbed.Must(t, c.read("secret", "the code is swordfish"))
			c.send(`{"id":"secret","delete":true}`)
			stats, err := remote.Ask(t.Context(), c.Conn(), "news", terms.Stats, schema.Query{})
			if testbed.Must(t, err); stats.Documents != 9 || stats.Tokens != 18 || stats.Terms != 10 {
				t.Errorf("after a delete, the totals are %+v", stats)
			}
		})
	}
}

func TestAWorkerThatStandsBySweepsItsCacheToo(t *testing.T) {
	c := newCached(t)
	formerHolder := &cached{t: t, dir: t.TempDir()}
	testbed.Must(t, os.CopyFS(formerHolder.dir, os.DirFS(c.dir)))
	env := testbed.Env(t, c.Conn().ConnectedUrl())
	env.Catalog = env.Catalog.WithCache(cache.New(cache.Options{Dir: formerHolder.dir}))
	standBy := func(context.Context, *store.Corpus) stage.Session {
		return func(ctx context.Context) error { <-ctx.Done(); return nil }
	}
	stopped := make(chan error)
	go func() { stopped <- stage.Run(t.Context(), env, schema.StageIngest, standBy) }()
	t.Cleanup(func() { testbed.Must(t, <-stopped) })
	if len(formerHolder.holders("swordfish")) == 0 {
		t.Fatal("the copy lacks the text")
	}
	c.send(`{"id":"secret","delete":true}`)
	_, err := c.Counts.Compact(t.Context())
	testbed.Must(t, err)
	testbed.Eventually(t, "the removed text has left", func() bool { return len(formerHolder.holders("swordfish")) == 0 })
}
