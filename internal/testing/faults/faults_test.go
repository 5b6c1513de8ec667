//go:build slow && linux

package faults

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// fault breaks something, and returns when it has put it back.
type fault struct {
	name   string
	inject func(*trial)
}

var faults = []fault{
	{"kill an ingest worker", func(r *trial) { r.killFor(pick(r, r.stage(schema.StageIngest))) }},
	{"kill the active aggregator", func(r *trial) { r.killFor(r.activeAggregator()) }},
	{"kill a scorer", func(r *trial) { r.killFor(pick(r, r.stage(schema.StageScore))) }},
	{"kill a stream's leader", (*trial).killLeader},
	{"pause the aggregator past its lease", (*trial).pauseAggregator},
	{"cut a node off", (*trial).cutNode},
	{"restart everything", (*trial).restartEverything},
	{"fill the stream", (*trial).fillStream},
	{"kill the aggregator in a reindex", (*trial).killInReindex},
	{"kill the aggregator in a compaction", (*trial).killInCompaction},
	{"lose the manifest", func(r *trial) { r.loseAndRepair("FQ_faults_" + r.corpus.Settings().Incarnation + "_STATE") }},
	{"lose the catalog", func(r *trial) { r.loseAndRepair("FQ_CORPORA") }},
}

func pick[T any](r *trial, from []T) T { return from[r.random.IntN(len(from))] }

// linger lets a fault last for a random time of up to limit.
func (r *trial) linger(limit time.Duration) { time.Sleep(time.Duration(r.random.Int64N(int64(limit)))) }

func (r *trial) killFor(victim *process) {
	victim.kill()
	r.linger(3 * time.Second)
	victim.start()
}

func (r *trial) killLeader() {
	leader := r.leader()
	leader.kill()
	r.linger(12 * time.Second) // Sometimes past the election, and sometimes not.
	leader.start()
	leader.awaitReady()
}

// pauseAggregator wakes it only once its successor has committed, so that it wakes deposed.
func (r *trial) pauseAggregator() {
	paused := r.activeAggregator()
	paused.signal(syscall.SIGSTOP)
	epoch := must(r, r.corpus.Counts.Manifest).Epoch
	testbed.Eventually(r.t, "the standby takes over", func() bool { return must(r, r.corpus.Counts.Manifest).Epoch > epoch })
	asOf := must(r, r.corpus.Counts.Manifest).Tally.AsOf
	testbed.Eventually(r.t, "the standby commits", func() bool { return must(r, r.corpus.Counts.Manifest).Tally.AsOf > asOf })
	paused.signal(syscall.SIGCONT)
}

// cutNode parts a leader from its peers, and half the time from its clients too.
func (r *trial) cutNode() {
	leader := r.leader()
	links := slices.Concat(leader.routesIn, leader.routesOut)
	if r.random.IntN(2) == 0 {
		links = append(links, leader.clients)
	}
	for _, l := range links {
		l.cut()
	}
	r.linger(20 * time.Second)
	for _, l := range links {
		l.heal()
	}
}

func (r *trial) restartEverything() {
	r.kill()
	r.linger(2 * time.Second)
	r.start()
}

// fillStream feeds with no aggregator until the broker has refused the producer for a second.
func (r *trial) fillStream() {
	aggregators := r.stage(schema.StageAggregate)
	for _, a := range aggregators {
		a.kill()
	}
	r.producer.hurry.Store(true)
	const largestMessage = 2000
	testbed.Eventually(r.t, "the stream is full", func() bool {
		before := must(r, r.corpus.Health.Status)
		time.Sleep(time.Second)
		return before.Storage.WaitingBytes > streamBytes-largestMessage && must(r, r.corpus.Health.Status).Confirmed == before.Confirmed
	})
	r.producer.hurry.Store(false)
	for _, a := range aggregators {
		a.start()
	}
}

// killInReindex kills the aggregator at some point of a reindex, or just after it, and waits for that to end all the same.
func (r *trial) killInReindex() {
	victim, underWay, ended := r.activeAggregator(), make(chan struct{}, 1), make(chan error, 1)
	r.producer.shared.Store(true)
	defer r.producer.shared.Store(false)
	go func() {
		defer close(underWay)
		_, err := r.corpus.Reindex(r.t.Context(), testbed.Folding(len(r.switches)%2 == 0), func(_, _ uint64) { stage.Signal(underWay) })
		ended <- err
	}()
	<-underWay
	r.linger(400 * time.Millisecond)
	r.killFor(victim)
	testbed.Must(r.t, <-ended)
	catalog := testbed.Env(r.t, r.url).Catalog
	r.corpus = must(r, func(ctx context.Context) (*store.Corpus, error) { return catalog.Open(ctx, r.corpus.Name()) })
	r.switches = append(r.switches, r.corpus.Settings().ReindexedAt)
	r.awaitProducer()
}

// killInCompaction kills the aggregator at some point of a compaction, or just after it, and waits for that to end all the same.
func (r *trial) killInCompaction() {
	victim, ended := r.activeAggregator(), make(chan error, 1)
	r.producer.shared.Store(true)
	defer r.producer.shared.Store(false)
	go func() {
		_, err := r.corpus.Counts.Compact(r.t.Context())
		ended <- err
	}()
	r.linger(1500 * time.Millisecond)
	r.killFor(victim)
	testbed.Must(r.t, <-ended)
	r.awaitProducer()
}

// awaitProducer waits until the producer has a sequence after those of all control records so far.
func (r *trial) awaitProducer() {
	last := must(r, r.corpus.Health.Status).Confirmed
	testbed.Eventually(r.t, "the producer is past the control records", func() bool {
		log, _ := r.producer.confirmed()
		return uint64(len(log)) > last
	})
}

// loseAndRepair empties a stream of metadata, waits until the corpus refuses documents, and repairs it.
func (r *trial) loseAndRepair(name string) {
	ctx := r.t.Context()
	js, err := jetstream.New(r.corpus.Conn())
	testbed.Must(r.t, err)
	lose := func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := js.Stream(ctx, name)
		if err == nil {
			err = stream.Purge(ctx)
		}
		return stream, err
	}
	emptied := must(r, lose)
	testbed.Eventually(r.t, "the corpus refuses documents", func() bool {
		// A cluster checks a write's revision before it stores it. A commit that the purge comes between puts the manifest back.
		if back, err := emptied.GetLastMsgForSubject(ctx, schema.Subject(r.corpus.Name(), "manifest")); err == nil {
			r.t.Logf("the manifest is back at sequence %d, and is lost again", back.Sequence)
			must(r, lose)
		}
		docs, err := js.Stream(ctx, "FQ_faults_"+r.corpus.Settings().Incarnation+"_DOCS")
		return err == nil && docs.CachedInfo().Config.MaxMsgSize == 1
	})
	catalog := testbed.Env(r.t, r.url).Catalog
	report := must(r, func(ctx context.Context) (*store.Repair, error) { return catalog.Repair(ctx, r.corpus.Name(), nil) })
	if len(report.Actions) == 0 || report.LostMessages > 0 {
		r.t.Fatalf("the repair gave %+v, and should have lost nothing", report)
	}
}

func (r *trial) activeAggregator() (active *process) {
	testbed.Eventually(r.t, "an aggregator is active", func() bool {
		for _, listed := range must(r, r.corpus.Health.Status).Workers {
			for _, a := range r.stage(schema.StageAggregate) {
				if listed.PID == a.command.Process.Pid && !listed.Standby {
					active = a
				}
			}
		}
		return active != nil
	})
	return active
}

// leader returns the node that leads the documents' stream, or at times another that the counts depend on.
func (r *trial) leader() *node {
	name := "FQ_" + r.corpus.Name() + "_" + r.corpus.Settings().Incarnation + "_"
	switch role := pick(r, []string{"DOCS", "DOCS", "STATE", "SEGMENTS", "TERMS", "LEASES"}); role {
	case "SEGMENTS", "TERMS":
		name = "OBJ_" + name + role
	case "LEASES":
		name = "FQ_" + role
	default:
		name += role
	}
	js, err := jetstream.New(r.corpus.Conn())
	testbed.Must(r.t, err)
	return must(r, func(ctx context.Context) (*node, error) {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, n := range r.nodes {
			if cluster := stream.CachedInfo().Cluster; cluster != nil && cluster.Leader == n.name {
				return n, nil
			}
		}
		return nil, schema.Errorf(schema.CodeUnavailable, "%s has no leader", name)
	})
}
