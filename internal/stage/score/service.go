package score

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// openBytes bounds the requests that wait or run in one scorer. Each counts
	// as at least leastRequestBytes, so that at most 1,024 are open.
	openBytes, leastRequestBytes = 128 << 20, 128 << 10
	// budgetPatience is how long a query waits for memory. It is less than a client waits before it asks again.
	budgetPatience = 40 * time.Second
	// leaveLimit is how long a scorer that stops waits for a broker that may be away.
	leaveLimit = time.Second
)

// service answers the queries of every corpus, so that one for a misspelt name gets a reason.
type service struct {
	*scorer
	conn    *nats.Conn
	cursors *cursors
	open    *semaphore.Weighted
	budget  *query.Budget

	mu       sync.Mutex
	stopped  bool
	requests sync.WaitGroup
}

func (s *scorer) serveQueries(ctx context.Context) (stop func(), err error) {
	conn := s.env.Catalog.Conn()
	budget := query.NewBudget(query.BudgetBytes, budgetPatience)
	svc := &service{scorer: s, conn: conn, cursors: newCursors(s.env.ID, budget), open: semaphore.NewWeighted(openBytes), budget: budget}
	endpoints, err := micro.AddService(conn, micro.Config{Name: "fqstream", Version: fmt.Sprintf("%d.0.0", schema.MessageVersion)})
	if err != nil {
		return nil, err
	}
	handler := micro.HandlerFunc(func(request micro.Request) { svc.accept(ctx, request) })
	err = errors.Join(
		endpoints.AddEndpoint("query", handler, micro.WithEndpointSubject(schema.Subject("*", schema.SubjectQuery, "*"))),
		endpoints.AddEndpoint("page", handler, micro.WithEndpointSubject(pageSubject(s.env.ID))),
		endpoints.AddEndpoint("passed", handler, micro.WithEndpointSubject(passedSubject(s.env.ID, "*", "*"))),
		conn.Flush())
	stop = func() {
		_ = endpoints.Stop()              // It fails only on a closed connection.
		_ = conn.FlushTimeout(leaveLimit) // Until the broker has heard, it still sends queries here.
		svc.mu.Lock()
		svc.stopped = true
		svc.mu.Unlock()
		svc.requests.Wait()
	}
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// accept gives each request a goroutine, since micro would answer them one at a time.
func (s *service) accept(ctx context.Context, request micro.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Reply() == "" {
		return
	}
	if s.stopped {
		s.respond(request, nil, schema.Errorf(schema.CodeUnavailable, "this scorer is stopping: try again"))
		return
	}
	bytes := int64(max(len(request.Data()), leastRequestBytes))
	if !s.open.TryAcquire(bytes) {
		s.respond(request, nil, schema.Errorf(schema.CodeUnavailable, "this scorer has too many queries open: try again"))
		return
	}
	s.requests.Go(func() {
		defer s.open.Release(bytes)
		var reply []byte
		err := guard.Run(func() (err error) {
			reply, err = s.answer(ctx, request.Subject(), request.Data())
			return err
		})
		corpus, _ := parseSubject(request.Subject())
		metrics.NotePanic(s.env.Log.With().Str("subject", request.Subject()).Logger(), corpus, "query", err)
		s.respond(request, reply, err)
	})
}

func (s *service) respond(request micro.Request, reply []byte, err error) {
	if err != nil {
		reply, _ = query.Encode(schema.Failure{Error: failure(err)}) // Two strings cannot fail.
	}
	if err := s.conn.Publish(request.Reply(), reply); err != nil {
		s.env.Log.Debug().Err(err).Msg("could not send a reply")
	}
}

func failure(err error) *schema.Error {
	if known, ok := errors.AsType[*schema.Error](err); ok {
		return known
	}
	if _, panicked := errors.AsType[*guard.Panic](err); panicked || store.Permanent(err) {
		return &schema.Error{Code: schema.CodeInternal, Message: err.Error()}
	}
	return &schema.Error{Code: schema.CodeUnavailable, Message: err.Error()}
}

// parseSubject reads the subject of a query, whether it came from a client or was passed on.
func parseSubject(subject string) (corpus, command string) {
	tokens := strings.Split(subject, ".")
	return tokens[max(len(tokens)-3, 1)], tokens[len(tokens)-1]
}

func (s *service) answer(ctx context.Context, subject string, body []byte) ([]byte, error) {
	limit := min(query.PageBytes, int(s.conn.MaxPayload()))
	if subject == pageSubject(s.env.ID) {
		return s.cursors.follow(string(body), limit)
	}
	name, command := parseSubject(subject)
	question, known := questions.ByName[command]
	if !known {
		return nil, schema.Errorf(schema.CodeNotFound, "there is no query %.60q: use one of %s",
			command, strings.Join(slices.Sorted(maps.Keys(questions.ByName)), ", "))
	}
	var common schema.Query
	if json.Unmarshal(body, &common) == nil && common.Cursor != "" {
		return s.nextPage(ctx, common.Cursor, limit)
	}
	for {
		c, err := s.find(ctx, name)
		if err != nil {
			return nil, err
		}
		// A query that a reindex has overtaken is asked again of the new counts.
		reply, err := s.answerFrom(ctx, c, question, body, limit)
		if err == nil || !c.reindexed(ctx) {
			return reply, err
		}
	}
}

func (s *service) answerFrom(ctx context.Context, c *corpus, question query.Descriptor, body []byte, limit int) (reply []byte, err error) {
	name, command := c.Name(), question.Name
	held := c.use()
	if held == nil {
		if holder, found := c.callHolder(ctx); found {
			return s.pass(ctx, holder, name, command, body)
		}
		if held, err = c.hold(); err != nil {
			return nil, err
		}
	}
	defer held.users.Done()
	ctx, share := s.budget.Open(ctx)
	kept := false
	defer func() {
		if !kept {
			share.Release()
		}
	}()
	pages, err := question.Handle(ctx, held.Corpus, body)
	if err != nil {
		metrics.Queries.WithLabelValues(name, command, failure(err).Code).Inc()
		return nil, err
	}
	metrics.Queries.WithLabelValues(name, command, "ok").Inc()
	reply, kept, err = s.cursors.begin(ctx, pages, share, limit)
	return reply, err
}

// nextPage passes a cursor to the scorer that made it, since only that one holds the list.
func (s *service) nextPage(ctx context.Context, cursor string, limit int) ([]byte, error) {
	holder, valid := cursorHolder(cursor)
	if !valid {
		return nil, schema.Errorf(schema.CodeBadRequest, "the cursor is not one that a reply gave: send it back unchanged")
	}
	if holder == s.env.ID {
		return s.cursors.follow(cursor, limit)
	}
	ctx, cancel := context.WithTimeout(ctx, forwardLimit)
	defer cancel()
	reply, err := s.conn.RequestWithContext(ctx, pageSubject(holder), []byte(cursor))
	if err != nil {
		return nil, errCursorExpired
	}
	return reply.Data, nil
}
