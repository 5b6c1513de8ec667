package store_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// createUnder makes a corpus that reserves 177 MiB, under these limits of the broker and of the account.
func createUnder(t *testing.T, brokerLimits, accountLimits string) (*store.Corpus, error) {
	t.Parallel()
	s, _ := testbed.Configured(t, `
		jetstream { max_file_store: 100GB, max_memory_store: 100GB, limits {%s} }
		accounts { A { jetstream {%s}, users: [{user: a, password: a}] } }
		no_auth_user: a`, brokerLimits, accountLimits)
	settings := testbed.Settings(t, "news")
	settings.Storage.MaxBytes = 1 << 20
	corpus, _, err := testbed.Env(t, s.ClientURL()).Catalog.Create(t.Context(), settings)
	return corpus, err
}

func TestACorpusGrowsToFillAnAccountThatRequiresMaxBytes(t *testing.T) {
	const roomMiB = 216 - 177 - 4*4 // Four other streams begin with 4 MiB.
	corpus, err := createUnder(t, "", "max_bytes_required: true, max_file: 216MB, max_mem: 64MB")
	testbed.Must(t, err)
	if held, err := corpus.Lease("work", "me").Hold(t.Context()); !held {
		t.Errorf("the lease is not held: %v", err)
	}
	testbed.Must(t, corpus.Results.Publish(t.Context(), schema.JobTerms, 1, []byte(`{"as_of":1}`)))
	object, stored := bytes.Repeat([]byte("x"), 1<<20), 0
	for ; err == nil && stored < 2*roomMiB; stored++ {
		err = corpus.PutObject(t.Context(), fmt.Sprint(stored), object)
	}
	if stored < roomMiB-1 || !strings.Contains(fmt.Sprint(err), "max_file") {
		t.Errorf("MiB %d of %d gave %v", stored, roomMiB, err)
	}
	if first, err := corpus.GetObject(t.Context(), "0"); !bytes.Equal(first, object) {
		t.Errorf("the first object is lost: %v", err)
	}
}

func TestALimitIsNamed(t *testing.T) {
	for setting, limits := range map[string][2]string{
		"max_streams":             {"", "max_streams: 5"},
		"max_mem":                 {"", "max_mem: 1MB"},
		"max_file":                {"", "max_file: 20MB"},
		"disk_max_stream_bytes":   {"", "disk_max_stream_bytes: 20MB"},
		"memory_max_stream_bytes": {"", "memory_max_stream_bytes: 20MB"},
		"duplicate_window":        {`duplicate_window: "5s"`, "max_streams: 100"},
		"max_consumers":           {"", "max_consumers: 1"},
	} {
		t.Run(setting, func(t *testing.T) {
			corpus, err := createUnder(t, limits[0], limits[1])
			for i := 0; i < 2 && err == nil; i++ {
				_, err = corpus.Batches.Pull(t.Context())
			}
			if !strings.Contains(fmt.Sprint(err), setting) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestPullingKeepsWithinTheRequestBatch(t *testing.T) {
	corpus, err := createUnder(t, "max_request_batch: 2", "max_streams: 100")
	testbed.Must(t, err)
	docs, err := corpus.Docs.Pull(t.Context())
	testbed.Must(t, err)
	defer docs.Stop()
	for range 5 {
		_, err := corpus.Docs.Publish(t.Context(), store.NewID(), []byte("{}"))
		testbed.Must(t, err)
		_, err = docs.Next(t.Context())
		testbed.Must(t, err)
	}
}
