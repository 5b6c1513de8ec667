package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestPublishedResultsNeverGoBackwards(t *testing.T) { raceToPublish(t, newBareCorpus(t)) }

func TestAScorerThatRemembersItsResultStillYieldsToANewerOne(t *testing.T) {
	c := newBareCorpus(t)
	other, err := c.catalog.Open(t.Context(), c.Name())
	testbed.Must(t, err)
	for _, step := range []struct {
		scorer     *store.Corpus
		asOf, want uint64
	}{{c.Corpus, 1, 1}, {other, 3, 3}, {c.Corpus, 2, 3}, {c.Corpus, 4, 4}, {other, 5, 5}} {
		testbed.Must(t, step.scorer.Results.Publish(t.Context(), schema.JobTerms, step.asOf, fmt.Appendf(nil, `{"as_of":%d}`, step.asOf)))
		reader, err := c.catalog.Open(t.Context(), c.Name())
		testbed.Must(t, err)
		if last, err := reader.Results.Last(t.Context(), schema.JobTerms); err != nil || last.AsOf != step.want {
			t.Errorf("after %d the stored result is as of %d, %v; want %d", step.asOf, last.AsOf, err, step.want)
		}
	}
}

func TestAUsersStreamStoresEveryScore(t *testing.T) {
	c := newBareCorpus(t)
	history, err := c.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "HISTORY", Subjects: []string{"fq.news.scores.*"}})
	testbed.Must(t, err)
	heard := raceToPublish(t, c)
	testbed.Eventually(t, "the stream has all that a subscriber heard", func() bool {
		info, err := history.Info(t.Context())
		return err == nil && info.State.Msgs == heard
	})
}

// raceToPublish returns the number of scores that a subscriber heard.
func raceToPublish(t *testing.T, c bareCorpus) (heard uint64) {
	const scorers, newest = 4, 40
	result := func(asOf int) string { return fmt.Sprintf(`{"as_of":%d}`, asOf) }
	scores, err := c.Conn().SubscribeSync("fq.news.scores.terms")
	testbed.Must(t, err)
	atOnce(t, scorers, func(scorer int) (err error) {
		for asOf := 1 + scorer; asOf <= newest; asOf += scorers {
			err = errors.Join(err, c.Results.Publish(t.Context(), schema.JobTerms, uint64(asOf), []byte(result(asOf))))
		}
		return err
	})
	testbed.Must(t, c.Results.Publish(t.Context(), schema.JobTerms, 3, []byte(result(3))))
	for last := 0; last < newest; heard++ {
		message, err := scores.NextMsg(time.Minute)
		testbed.Must(t, err)
		before := last
		if _, err := fmt.Sscanf(string(message.Data), `{"as_of":%d}`, &last); err != nil || last <= before {
			t.Fatalf("%s came after as_of %d", message.Data, before)
		}
	}
	if stored, err := c.Results.Last(t.Context(), schema.JobTerms); err != nil || string(stored.Data) != result(newest) {
		t.Errorf("the stored result is %s, %v", stored.Data, err)
	}
	return heard
}

func TestALeaseHasOneHolderUntilItIsReleased(t *testing.T) {
	c := newBareCorpus(t)
	leases, held := make([]*store.Lease, 5), make([]bool, 5)
	atOnce(t, len(leases), func(i int) (err error) {
		leases[i] = c.Lease("work", fmt.Sprint("worker", i))
		held[i], err = leases[i].Hold(t.Context())
		return err
	})
	winner := slices.Index(held, true)
	if winner < 0 || slices.Contains(held[winner+1:], true) {
		t.Fatalf("these hold the lease: %v", held)
	}
	holder, other := leases[winner], leases[(winner+1)%len(leases)]
	expect := func(what string, lease *store.Lease, want bool) {
		t.Helper()
		if got, err := lease.Hold(t.Context()); got != want || err != nil {
			t.Errorf("%s gives %t, %v", what, got, err)
		}
	}
	expect("renewing", holder, true)
	other.Release(t.Context())
	expect("taking it after releasing what one never had", other, false)
	expect("the lease on other work", c.Lease("other", "another"), true)
	holder.Release(t.Context())
	expect("taking it once released", other, true)
	expect("taking it back", holder, false)
}

func TestTheLatestModelAndTheOneBeforeAreKept(t *testing.T) {
	c := newBareCorpus(t)
	fit := func(kind, settings string, asOf uint64) store.Model {
		model, err := c.Models.Store(t.Context(), kind, settings, counts.Tally{AsOf: asOf}, fmt.Append(nil, "fit", asOf))
		testbed.Must(t, err)
		return model
	}
	otherKind, first, second, third := fit("svm", "a", 1), fit("lsi", "a", 1), fit("lsi", "a", 2), fit("lsi", "a", 5)
	if late := fit("lsi", "a", 4); late.Object != third.Object {
		t.Errorf("an older fit replaced a newer one: %+v", late)
	}
	for _, model := range []store.Model{otherKind, second, third} {
		if data, err := c.Models.Load(t.Context(), model); err != nil || string(data) != fmt.Sprint("fit", model.AsOf) {
			t.Errorf("%+v loads as %q, %v", model, data, err)
		}
	}
	if _, err := c.Models.Load(t.Context(), first); !errors.Is(err, store.ErrModelUnusable) {
		t.Errorf("the fit that is two behind gives %v", err)
	}
	changed := fit("lsi", "b", 3)
	if latest, err := c.Models.Latest(t.Context(), "lsi"); err != nil || latest.Object != changed.Object || latest.Settings != "b" {
		t.Errorf("after a change of settings the latest is %+v, %v", latest, err)
	}
	c.overwrite(t, "fq.news.model.lsi", "unreadable")
	if mended := fit("lsi", "b", 2); mended.AsOf != 2 {
		t.Errorf("an unreadable pointer was replaced by %+v", mended)
	}
}

func TestRejectionsAreListedOnceAndOnlyWhenCommitted(t *testing.T) {
	c := newBareCorpus(t)
	for _, seq := range []uint64{1, 2, 2, 3} { // A successor of a crashed aggregator reports message 2 again.
		testbed.Must(t, c.Rejected.Publish(t.Context(), []schema.Rejection{{AsOf: seq, Line: 4}, {AsOf: seq, Line: 9}}))
	}
	for limit, want := range map[int]string{0: "1:4 1:9 2:4 2:9 ", 3: "1:9 2:4 2:9 "} {
		rejections, err := c.Rejected.Last(t.Context(), 2, limit)
		got := ""
		for _, r := range rejections {
			got += fmt.Sprintf("%d:%d ", r.AsOf, r.Line)
		}
		if err != nil || got != want {
			t.Errorf("the last %d are %q, %v; want %q", limit, got, err, want)
		}
	}
}
