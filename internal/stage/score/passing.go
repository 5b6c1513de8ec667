package score

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// callLimit is how long a paused or cut-off holder is waited for. The broker says at once if there is none.
	callLimit = 2 * time.Second
	// holderPoll is how often a scorer that waits for an answer checks that the holder lives. It is longer than a count of scorers takes to come.
	holderPoll = store.LeaseRenewal + time.Second
)

// passedSubject ends as a query's own subject does, with the corpus, "query" and the command.
func passedSubject(scorer, corpus, command string) string {
	return "fq._passed." + scorer + "." + corpus + "." + schema.SubjectQuery + "." + command
}

func (c *corpus) holdersSubject() string { return "fq._holders." + c.Settings().Incarnation }

// answerCalls joins the queue group of the corpus's holders, each of which answers with its ID.
func (c *corpus) answerCalls() (*nats.Subscription, error) {
	return c.Conn().QueueSubscribe(c.holdersSubject(), "holders", func(call *nats.Msg) {
		_ = call.Respond([]byte(c.env.ID)) // A caller that hears nothing answers the query itself.
	})
}

// callHolder returns the ID of one of the scorers that hold the corpus, if any answers.
func (c *corpus) callHolder(ctx context.Context) (scorer string, found bool) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	reply, err := c.Conn().RequestWithContext(ctx, c.holdersSubject(), nil)
	if err != nil || !scorerForm.Match(reply.Data) { // A user's stream that listens on the subject answers too.
		return "", false
	}
	return string(reply.Data), true
}

// pass has another scorer answer a query. That may rightly take long, so it waits for as long as the other lives.
func (s *service) pass(ctx context.Context, scorer, corpus, command string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reconnects := s.conn.Stats().Reconnects // A reply is lost if it comes while the connection is down.
	go func() {
		defer cancel()
		for waiting := true; waiting; {
			waiting = stage.Sleep(ctx, holderPoll) && s.share.IsPresent(scorer) && s.conn.Stats().Reconnects == reconnects
		}
	}()
	reply, err := s.conn.RequestWithContext(ctx, passedSubject(scorer, corpus, command), body)
	if err != nil {
		return nil, schema.Errorf(schema.CodeUnavailable, "the scorer that holds corpus %q did not answer: try again", corpus)
	}
	return reply.Data, nil
}
