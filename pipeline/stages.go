// Package pipeline is fqstream for Go programs: a [Client] that publishes, asks and
// subscribes, and the three stages, to run inside a program of your own.
//
// Each stage works on every corpus of the broker, finds new ones by itself, and
// outlasts failures and reconnections. It returns nil when its context ends, and
// an error only if the connection is closed. Give the connection
// nats.MaxReconnects(-1). A stage logs to the zerolog logger of its context, if there is one.
package pipeline

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/aggregate"
	"github.com/fqstream/fqstream/internal/stage/ingest"
	"github.com/fqstream/fqstream/internal/stage/score"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/cache"
)

// Ingest turns documents into term counts, on every core. Run any number.
func Ingest(ctx context.Context, conn *nats.Conn) error { return run(ctx, conn, ingest.Run) }

// Aggregate keeps the counts and commits them. One aggregator writes a corpus at
// a time: more share the corpora out, and stand by for each other.
func Aggregate(ctx context.Context, conn *nats.Conn) error { return run(ctx, conn, aggregate.Run) }

// Score answers queries and publishes scores. Run any number: they share the corpora out.
func Score(ctx context.Context, conn *nats.Conn) error {
	return run(ctx, conn, func(ctx context.Context, env stage.Env) error {
		env.Copies, env.WebhookHosts = stage.Copies(ctx), stage.WebhookHosts(ctx)
		return score.Run(ctx, env, nil)
	})
}

// WithCache returns a context under which the stages keep their local copies of documents in a folder, so that a
// restart need not fetch them again. maxBytes bounds it, unless that is 0. Otherwise they use temporary files.
func WithCache(ctx context.Context, dir string, maxBytes int64) context.Context {
	warn := func(err error) { zerolog.Ctx(ctx).Warn().Err(err).Msg("holding documents in memory instead") }
	return store.WithCache(ctx, cache.New(cache.Options{Dir: dir, MaxBytes: maxBytes, LeastBytes: cache.LeastBytes, Warn: warn}))
}

func run(ctx context.Context, conn *nats.Conn, work func(context.Context, stage.Env) error) error {
	env, err := stage.NewEnv(conn, *zerolog.Ctx(ctx))
	if err == nil {
		env.Catalog, err = store.NewCatalogIn(conn, store.Domain(ctx))
	}
	if err != nil {
		return err
	}
	env.Catalog = env.Catalog.WithCache(store.Cache(ctx))
	return work(ctx, env)
}
