// Package remote asks queries and follows subjects, and rides out a broker's
// restart or a worker's failure while it does.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Ask sends a query, and follows its cursors to the end of the list.
func Ask[Q query.Request, R any](ctx context.Context, conn *nats.Conn, corpus string, question query.Question[Q, R], request Q) (*R, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		reply, err := askPage[Q, R](ctx, conn, corpus, question.Name, request)
		for err == nil && query.Header(reply).Cursor != "" {
			var next *R
			if next, err = askPage[schema.Query, R](ctx, conn, corpus, question.Name, schema.Query{Cursor: query.Header(reply).Cursor}); err == nil {
				question.List.Join(reply, next)
				query.Header(reply).Cursor = query.Header(next).Cursor
			}
		}
		if err == nil {
			return reply, nil
		}
		if !schema.HasCode(err, schema.CodeCursorExpired) || attempt == attempts {
			return nil, err
		}
	}
}

func askPage[Q, R any](ctx context.Context, conn *nats.Conn, corpus, command string, request Q) (*R, error) {
	body, err := query.Encode(request)
	if err != nil {
		return nil, schema.Errorf(schema.CodeBadRequest, "the request cannot be written as JSON: %v", err)
	}
	data, err := Request(ctx, conn, corpus, command, body)
	if err != nil {
		return nil, err
	}
	reply := new(R)
	if err := json.Unmarshal(data, reply); err != nil {
		// A later version may have changed a key's type, and is then the better explanation.
		var header schema.Header
		_ = json.Unmarshal(data, &header)
		return nil, cmp.Or(checkVersion(header), fmt.Errorf("read the scorer's reply: %w", err))
	}
	return reply, checkVersion(*query.Header(reply))
}

// checkVersion refuses a message whose keys may no longer mean what this release takes them to.
func checkVersion(header schema.Header) error {
	if header.Version > schema.MessageVersion {
		return fmt.Errorf("a message in version %d was %w", header.Version, columnar.ErrTooNew)
	}
	return nil
}

// Request sends the JSON of one query, and returns the JSON of one page. A scorer's refusal is a *schema.Error.
func Request(ctx context.Context, conn *nats.Conn, corpus, command string, body []byte) ([]byte, error) {
	const (
		// scorerWait covers a scorer's restart.
		scorerWait = 5 * time.Second
		// A scorer that dies sends nothing, but a live one may rightly take long. So
		// a request is sent again after this time, and then given twice as long.
		firstTimeLimit = 45 * time.Second
	)
	if err := schema.CheckCorpusName(corpus); err != nil {
		return nil, err
	}
	if limit := conn.MaxPayload(); int64(len(body)) > limit {
		return nil, schema.Errorf(schema.CodeTooLarge, "the request takes %d bytes, and the broker takes %d: send less, or raise its max_payload", len(body), limit)
	}
	subject := schema.Subject(corpus, schema.SubjectQuery, command)
	timeLimit, unheardSince := firstTimeLimit, time.Time{}
	return store.RetryOn(ctx, conn, subject, func(ctx context.Context) ([]byte, error) {
		ctx, cancel := store.WithPatience(ctx, conn, timeLimit, context.DeadlineExceeded)
		defer cancel()
		reply, err := conn.RequestWithContext(ctx, subject, body)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			timeLimit *= 2
		case errors.Is(err, nats.ErrNoResponders) && unheardSince.IsZero():
			unheardSince = time.Now()
		case errors.Is(err, nats.ErrNoResponders) && time.Since(unheardSince) > scorerWait:
			return nil, ErrNoScorer
		}
		if err != nil {
			return nil, err
		}
		var failure schema.Failure
		if bytes.HasPrefix(reply.Data, []byte(`{"error":`)) && json.Unmarshal(reply.Data, &failure) == nil && failure.Error != nil {
			return nil, failure.Error
		}
		return reply.Data, nil
	})
}

// ErrNoScorer means that nothing on the broker answers queries.
var ErrNoScorer = errors.New("no scorer is running on this broker: start `score`, or `fqstream serve`")
