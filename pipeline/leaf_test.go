package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/pipeline"
	"github.com/fqstream/fqstream/schema"
)

const domainConfig = "server_name: %[1]s\njetstream { domain: %[1]s, max_file_store: 100GB, max_memory_store: 100GB }\n"

// hubAndLeaf returns the catalog of a hub that has the corpus "news", and the URL of a leaf node with this configuration.
func hubAndLeaf(t *testing.T, leafConfig string) (*store.Catalog, string) {
	hub, options := testbed.Configured(t, domainConfig+`leafnodes { listen: "127.0.0.1:-1" }`, "hub")
	env := testbed.Env(t, hub.ClientURL())
	testbed.Corpus(t, env, testbed.Settings(t, "news"))
	leaf, _ := testbed.Configured(t, `%sleafnodes { remotes: [{url: "nats://127.0.0.1:%d"}] }`, leafConfig, options.LeafNode.Port)
	testbed.Eventually(t, "the leaf knows the hub's subjects", func() bool {
		return leaf.GlobalAccount().SubscriptionInterest("fq._corpora.news") && leaf.GlobalAccount().SubscriptionInterest("$JS.hub.API.INFO")
	})
	return env.Catalog, leaf.ClientURL()
}

func TestThePipelineRunsOnALeafInTheHubsDomain(t *testing.T) {
	for name, config := range map[string]string{"with JetStream": fmt.Sprintf(domainConfig, "leaf"), "without": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, url := hubAndLeaf(t, config)
			if _, err := (broker.Remote{URL: url, JSDomain: "hob"}).Connect(t.Context(), zerolog.Nop()); !strings.Contains(fmt.Sprint(err), "check --js-domain") {
				t.Errorf("a misspelt domain gives %v", err)
			}
			conn, err := broker.Remote{URL: url, JSDomain: "hub"}.Connect(t.Context(), zerolog.Nop())
			testbed.Must(t, err)
			t.Cleanup(conn.Close)
			ctx := pipeline.WithJetStreamDomain(t.Context(), "hub")
			var stages sync.WaitGroup
			t.Cleanup(stages.Wait)
			for _, stage := range []func(context.Context, *nats.Conn) error{pipeline.Ingest, pipeline.Aggregate, pipeline.Score} {
				stages.Go(func() { check(stage(ctx, conn)) })
			}
			client, err := pipeline.NewClient(ctx, conn, "news")
			testbed.Must(t, err)
			publisher, err := client.NewPublisher(ctx)
			testbed.Must(t, err)
			testbed.Must(t, publisher.Add(pipeline.Document{Text: "oak elm"}))
			testbed.Must(t, publisher.Close())
			if stats, err := pipeline.Ask(ctx, client, pipeline.Stats, schema.Query{}); err != nil || stats.Documents != 1 {
				t.Errorf("got %+v, %v", stats, err)
			}
		})
	}
}

func TestCreatingOnALeafLeavesNothingInTheHubsCatalog(t *testing.T) {
	hub, url := hubAndLeaf(t, fmt.Sprintf(domainConfig, "leaf"))
	leaf := testbed.Env(t, url).Catalog
	refused := func(when string) {
		if _, _, err := leaf.Create(t.Context(), testbed.Settings(t, "stray")); !strings.Contains(fmt.Sprint(err), "--js-domain") {
			t.Errorf("%s, creating gives %v", when, err)
		}
	}
	refused("with no catalog on the leaf")
	_, err := leaf.Conn().RequestWithContext(t.Context(), "$JS.API.STREAM.CREATE.FQ_CORPORA", []byte(`{"name":"FQ_CORPORA","subjects":["fq._corpora.*"]}`))
	testbed.Must(t, err)
	refused("with a catalog on each")

	throughLeaf, err := store.NewCatalogIn(leaf.Conn(), "hub")
	testbed.Must(t, err)
	_, err = leaf.Conn().RequestWithContext(t.Context(), "$JS.API.STREAM.DELETE.FQ_CORPORA", nil)
	testbed.Must(t, err)
	_, _, err = throughLeaf.Create(t.Context(), testbed.Settings(t, "wanted"))
	testbed.Must(t, err)
	if names, err := hub.Names(t.Context()); !slices.Equal(names, []string{"news", "wanted"}) {
		t.Errorf("the hub has %q, %v", names, err)
	}
}
