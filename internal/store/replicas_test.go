package store_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestRaisingReplicasWaitsForTheCopies(t *testing.T) {
	t.Parallel()
	const objects = 40
	var servers []*server.Server
	for name, seed := 0, "127.0.0.1:0"; name < 3; name++ { // JetStream wants a route, even of the first server.
		s, _ := testbed.Configured(t, `server_name: n%d
			jetstream { max_file_store: 100GB, max_memory_store: 100GB }
			cluster { name: c, listen: "127.0.0.1:-1", routes: ["nats://%s"] }`, name, seed)
		servers = append(servers, s)
		seed = servers[0].ClusterAddr().String()
	}
	testbed.Eventually(t, "the cluster has formed", func() bool {
		return len(servers[0].JetStreamClusterPeers())+len(servers[1].JetStreamClusterPeers())+len(servers[2].JetStreamClusterPeers()) == 3
	})
	env := testbed.Env(t, servers[0].ClientURL())
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	for i := range objects {
		testbed.Must(t, corpus.PutObject(t.Context(), fmt.Sprint(i), make([]byte, 900<<10)))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	_, err := env.Catalog.Update(ctx, "news", func(settings *schema.Corpus) error {
		settings.Storage.Replicas = 3
		return nil
	})
	testbed.Must(t, err)
	for _, s := range servers {
		held, err := s.Jsz(nil)
		if testbed.Must(t, err); held.Messages < 2*objects {
			t.Errorf("server %s has %d messages, and the objects take %d", s.Name(), held.Messages, 2*objects)
		}
	}
}
