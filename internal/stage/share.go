package stage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ErrHandedOver ends the work on a corpus that this process holds beyond its share.
var ErrHandedOver = errors.New("handed over to a process with fewer corpora")

// Share keeps a process to its fair part of the corpora. Each corpus has one or more
// seats, which are leases, and the live processes of a stage divide the seats evenly.
type Share struct {
	env     Env
	role    string
	recount chan struct{}

	mu      sync.Mutex
	corpora int
	peers   []schema.Worker // oldest first, and including this process
	held    map[*Claim]seat
}

type seat struct {
	number   int
	handOver context.CancelCauseFunc
}

// NewShare returns the share of a process that has not yet looked for others.
func NewShare(env Env, role string) *Share {
	s := &Share{env: env, role: role, recount: make(chan struct{}, 1), held: map[*Claim]seat{}}
	s.rebalance(nil)
	return s
}

// Run is [Run] for a stage whose sessions work only while they hold their corpus's [Claim].
func (s *Share) Run(ctx context.Context, stage func(context.Context, *store.Corpus, *Claim) Session) error {
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	following.Go(func() { s.follow(ctx) })
	return Run(ctx, s.env, s.role, func(ctx context.Context, corpus *store.Corpus) Session {
		s.addCorpora(+1)
		context.AfterFunc(ctx, func() { s.addCorpora(-1) })
		return stage(ctx, corpus, &Claim{share: s, corpus: corpus})
	})
}

// IsPresent reports whether the process with this ID was alive at the last count.
func (s *Share) IsPresent(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rank(id) >= 0
}

func (s *Share) addCorpora(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corpora += change
}

func (s *Share) rank(id string) int {
	return slices.IndexFunc(s.peers, func(peer schema.Worker) bool { return peer.ID == id })
}

// divide returns how many seats each corpus has, and how many of them all are for the peer of this rank.
func divide(corpora int, peers []schema.Worker, rank int) (seats, fair int) {
	seats = 1
	for _, peer := range peers {
		if peer.Copies > 0 { // Processes that would have nothing to do add their cores.
			seats = max(seats, min(peer.Copies, len(peers)), len(peers)/max(corpora, 1))
		}
	}
	fair = corpora * seats / len(peers)
	// The oldest take the remainder. With too few seats to go round, whoever has one keeps it.
	if rank < corpora*seats%len(peers) || fair == 0 {
		fair++
	}
	return seats, fair
}

// limits needs mu.
func (s *Share) limits() (seats, fair int) { return divide(s.corpora, s.peers, s.rank(s.env.ID)) }

func (s *Share) seats() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	seats, _ := s.limits()
	return seats
}

// reserve counts a seat as this process's, if it has room or the seat is overdue.
func (s *Share) reserve(claim *Claim, wanted seat, overdue bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, fair := s.limits(); len(s.held) >= fair && !overdue {
		Signal(s.recount) // The seat may be vacant because a process has gone.
		return false
	}
	s.held[claim] = wanted
	return true
}

func (s *Share) release(claim *Claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, claim)
}

// follow counts the stage's processes, until ctx ends.
func (s *Share) follow(ctx context.Context) {
	for {
		// On a failure the last count stands; the corpora's own sessions report the cause.
		if present, err := s.env.Catalog.Present(ctx, s.role); err == nil {
			s.rebalance(present)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.recount:
		case <-time.After(store.UntilBeat(store.LeaseRenewal)):
		}
	}
}

func (s *Share) rebalance(present []schema.Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A scorer of the first release states no copies. It takes no seat, so none may be left for it.
	s.peers = slices.DeleteFunc(present, func(peer schema.Worker) bool { return s.env.Copies > 0 && peer.Copies <= 0 })
	if s.rank(s.env.ID) < 0 {
		s.peers = append(s.peers, schema.Worker{ID: s.env.ID, Copies: s.env.Copies})
	}
	seats, fair := s.limits()
	s.handOver(func(held seat) bool { return held.number >= seats })
	s.handOver(func(seat) bool { return len(s.held) > fair })
}

// handOver needs mu.
func (s *Share) handOver(surplus func(seat) bool) {
	for claim, held := range s.held {
		if surplus(held) {
			held.handOver(ErrHandedOver)
			delete(s.held, claim)
		}
	}
}

type copiesKey struct{}

// WithCopies returns a context that holds an [Env.Copies], for a stage that is given only a connection.
func WithCopies(ctx context.Context, copies int) context.Context {
	return context.WithValue(ctx, copiesKey{}, copies)
}

// Copies returns what [WithCopies] was given, or 0.
func Copies(ctx context.Context) int {
	copies, _ := ctx.Value(copiesKey{}).(int)
	return copies
}

type webhookHostsKey struct{}

// WithWebhookHosts is [WithCopies] for [Env.WebhookHosts].
func WithWebhookHosts(ctx context.Context, hosts []string) context.Context {
	return context.WithValue(ctx, webhookHostsKey{}, hosts)
}

// WebhookHosts returns what [WithWebhookHosts] was given, or none.
func WebhookHosts(ctx context.Context) []string {
	hosts, _ := ctx.Value(webhookHostsKey{}).([]string)
	return hosts
}
