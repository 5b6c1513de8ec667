package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/operations"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/schema"
)

// session is a command's connection to a broker, whether its own or another's.
type session struct {
	*app
	// ctx also ends if this process's stages find the corpus broken.
	ctx     context.Context
	conn    *nats.Conn
	catalog *store.Catalog
	// attachment is nil under --nats.
	attachment *embedded.Attachment
	// noJetStream says why only queries can work, as on a leaf node whose hub has the corpora.
	noJetStream error
	// warned is the last warning about a filter.
	warned string
}

// purpose says what a command does with a store.
type purpose int

const (
	// toRead needs a store that exists.
	toRead purpose = iota
	// toCreate makes the store if it is missing.
	toCreate
	// toFollow needs a store that exists, and keeps its jobs running.
	toFollow
)

// errNoStore means that --data names a folder in which no broker has ever run.
var errNoStore = errors.New("there is no store")

// connected runs work in a session. Print results after it returns: a closed
// pipe kills the process, and the store should be shut by then.
func (a *app) connected(why purpose, work func(*session) error) error {
	ctx, cancel := context.WithCancelCause(a.ctx)
	defer cancel(nil)
	s := &session{app: a, ctx: ctx}
	local := a.cache(a.logger(zerolog.WarnLevel))
	var err error
	if a.Remote.URL != "" {
		if s.conn, err = a.Remote.Dial(ctx, a.logger(zerolog.ErrorLevel)); err != nil {
			return err
		}
		defer s.conn.Close()
		if s.noJetStream = a.Remote.CheckJetStream(ctx, s.conn); s.noJetStream != nil && why != toRead {
			return s.noJetStream
		}
	} else {
		if s.attachment, err = a.attach(why, local, cancel); err != nil {
			return err
		}
		defer s.attachment.Close()
		s.conn = s.attachment.Conn
	}
	if s.catalog, err = store.NewCatalogIn(s.conn, a.domain()); err != nil {
		return err
	}
	s.catalog = s.catalog.WithJobs(questions.DefaultJobs).WithCache(local)
	return store.OrDiskFull(a.ctx, s.conn, work(s))
}

// domain returns the JetStream domain, which an embedded broker does not have.
func (a *app) domain() string {
	if a.Remote.URL == "" {
		return ""
	}
	return a.Remote.JSDomain
}

func (a *app) attach(why purpose, local *cache.Cache, fail context.CancelCauseFunc) (*embedded.Attachment, error) {
	if why != toCreate && !broker.IsStore(a.dataDir()) {
		return nil, fmt.Errorf("%w in %s: name one with --data or --nats, or make one with `fqstream feed`", errNoStore, a.dataDir())
	}
	return embedded.Attach(a.ctx, embedded.Options{
		Options: broker.Options{Dir: a.dataDir(), Log: a.logger(zerolog.ErrorLevel)},
		Cache:   local,
		Brief:   why != toFollow,
		Broken: func(corpus string, err error) {
			if corpus == a.corpusName() {
				fail(err)
			}
		},
	})
}

// retry runs a call to the broker that is harmless to repeat.
func retry[T any](s *session, attempt func(context.Context) (T, error)) (none T, err error) {
	if s.noJetStream != nil {
		return none, s.noJetStream
	}
	return store.Retry(s.ctx, s.conn, attempt)
}

// open returns the command's corpus, which must exist.
func (s *session) open() (*store.Corpus, error) {
	return retry(s, func(ctx context.Context) (*store.Corpus, error) { return s.catalog.Open(ctx, s.corpusName()) })
}

// reading returns the command's corpus as a scorer holds it, for a command that reads the counts itself.
func (s *session) reading() (*query.Corpus, error) {
	// Any query waits until all that was confirmed is counted, and says why if that cannot be.
	if _, err := ask(s, operations.Config, schema.Query{}); err != nil {
		return nil, err
	}
	corpus, err := s.open()
	if err != nil {
		return nil, err
	}
	return &query.Corpus{Corpus: corpus, Reader: store.NewReader(corpus), Alive: s.ctx, Fields: questions.Fields}, nil
}

// about returns a session on the same connection for another corpus.
func (s *session) about(corpus string) *session {
	other, a := *s, *s.app
	a.Corpus, other.app = corpus, &a
	return &other
}

// ask sends a query about the command's corpus.
func ask[Q query.Request, R any](s *session, question query.Question[Q, R], request Q) (*R, error) {
	defer s.status.Spin("working")()
	reply, err := remote.Ask(s.ctx, s.conn, s.corpusName(), question, request)
	if errors.Is(err, remote.ErrNoScorer) {
		err = cmp.Or(s.noJetStream, err)
	}
	if err == nil {
		s.warn(query.Header(reply).Warning)
	}
	return reply, err
}

// askAndShow is the whole of a command that is one query.
func askAndShow[Q query.Request, R any](a *app, question query.Question[Q, R], request Q, forPeople func(*R)) error {
	return askInSession(a, question, func(*session) Q { return request }, forPeople)
}

// askInSession is [askAndShow] for a query that depends on the session.
func askInSession[Q query.Request, R any](a *app, question query.Question[Q, R], request func(*session) Q, forPeople func(*R)) error {
	var reply *R
	err := a.connected(toRead, func(s *session) (err error) {
		reply, err = ask(s, question, request(s))
		return err
	})
	if err == nil {
		show(a, reply, forPeople)
	}
	return err
}

// withCorpus runs work on the command's corpus, which must exist.
func (a *app) withCorpus(work func(*session, *store.Corpus) error) error {
	return a.connected(toRead, func(s *session) error {
		corpus, err := s.open()
		if err != nil {
			return err
		}
		return work(s, corpus)
	})
}

// freshFlags belong to the commands that answer from a fitted model.
type freshFlags struct {
	Fresh bool `help:"Refit the model first, if it is out of date."`
}

// wanted reports whether a query should refit. A command that runs the broker
// itself always does, since no service has been keeping the model current.
func (f freshFlags) wanted(s *session) bool {
	return f.Fresh || s.attachment != nil && s.attachment.Holds()
}
