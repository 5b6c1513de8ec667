// Package testbed gives tests a real broker, and a naive recount to compare with.
package testbed

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Broker starts a nats-server as people run one, with JetStream and its default limits, and returns its URL.
func Broker(t testing.TB) string {
	t.Helper()
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 1 << 40,
	})
	Must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	Eventually(t, "the broker is ready", func() bool { return s.ReadyForConnections(time.Second) })
	return s.ClientURL()
}

// Env returns a worker's environment with a connection of its own.
func Env(t testing.TB, url string) stage.Env {
	t.Helper()
	conn, err := nats.Connect(url, broker.Lasting(zerolog.Nop()))
	Must(t, err)
	t.Cleanup(conn.Close)
	env, err := stage.NewEnv(conn, zerolog.Nop())
	Must(t, err)
	return env
}

// Settings returns those of a corpus that splits on white space, as [Recount] does.
func Settings(t testing.TB, name string) schema.Corpus {
	t.Helper()
	analyzer, err := analysis.Settings(analysis.Options{Tokenizer: schema.TokenizerWhitespace})
	Must(t, err)
	return store.DefaultSettings(name, analyzer)
}

// Corpus makes a corpus.
func Corpus(t testing.TB, env stage.Env, settings schema.Corpus) *store.Corpus {
	t.Helper()
	corpus, _, err := env.Catalog.Create(t.Context(), settings)
	Must(t, err)
	return corpus
}
