package embedded

import (
	"errors"
	"testing"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// command is a process attached to a store that has the corpus "news".
type command struct {
	*Attachment
	t       *testing.T
	catalog *store.Catalog
	corpus  *store.Corpus
}

func attach(t *testing.T, dir string, brief bool) *command {
	t.Helper()
	attachment, err := Attach(t.Context(), Options{Options: broker.Options{Dir: dir, Log: zerolog.Nop()}, Brief: brief})
	testbed.Must(t, err)
	t.Cleanup(attachment.Close)
	c := &command{Attachment: attachment, t: t}
	c.catalog, err = store.NewCatalog(attachment.Conn)
	testbed.Must(t, err)
	c.corpus, _, err = c.catalog.Create(t.Context(), testbed.Settings(t, "news"))
	testbed.Must(t, err)
	return c
}

func (c *command) add(text string) {
	c.t.Helper()
	_, err := c.corpus.Docs.Publish(c.t.Context(), store.NewID(), []byte(`{"text":"`+text+`"}`))
	testbed.Must(c.t, err)
}

func (c *command) expectDocuments(want uint64) {
	c.t.Helper()
	stats, err := remote.Ask(c.t.Context(), c.Conn, "news", terms.Stats, schema.Query{})
	if err != nil || stats.Documents != want {
		c.t.Fatalf("got %+v and %v, want %d documents", stats, err, want)
	}
}

func TestAGuestTakesOverWhenItsHostLeaves(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	host, guest := attach(t, dir, true), attach(t, dir, true)
	if !host.Holds() || guest.Holds() {
		t.Fatalf("the first holds the store: %v; the second: %v", host.Holds(), guest.Holds())
	}
	if _, err := Start(Options{Options: broker.Options{Dir: dir, Listen: "127.0.0.1:0"}}); !errors.Is(err, broker.ErrHeld) {
		t.Fatalf("a second broker on the store got %v", err)
	}
	guest.add("oak")
	host.Close()
	testbed.Eventually(t, "the guest holds the store", guest.Holds)
	guest.expectDocuments(1)
}

func TestWhatWasConfirmedIsCountedAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := attach(t, dir, true)
	testbed.Must(t, first.node.Stages.Stop(nil))
	first.add("oak")
	first.add("elm")
	first.Close()
	attach(t, dir, true).expectDocuments(2)
}

func TestAShortCommandRunsJobsOnlyForAFollower(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	host := attach(t, dir, true)
	host.add("oak")
	if host.expectDocuments(1); host.node.hasGuests() || host.node.hasAudience() {
		t.Error("a command takes its own connections for another's")
	}
	if attach(t, dir, true).expectDocuments(1); !host.node.hasGuests() || host.node.hasAudience() {
		t.Error("a second short command should be a guest, and no audience")
	}
	follower, err := remote.Follow(t.Context(), attach(t, dir, false).catalog, "news", "scores.terms")
	testbed.Must(t, err)
	defer follower.Close()
	_, err = follower.Next(t.Context())
	testbed.Must(t, err)
}
