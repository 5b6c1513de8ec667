//go:build slow && linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// producer sends a message at a time, and records what the broker confirms.
type producer struct {
	corpus *store.Corpus
	random *rand.Rand
	// hurry drops the pause between messages, which fills the stream if nothing empties it.
	hurry atomic.Bool
	// shared says that a sequence that the producer did not get is a control record's, and not a repeat's.
	shared atomic.Bool

	mu sync.Mutex
	// log holds the message at each sequence, from 1.
	log [][]testbed.Edit
	// repeats counts the messages that the broker stored again because their confirmation was lost.
	repeats int
}

// message has a document that nothing later touches, which shows a loss, and
// random edits, whose order shows in the counts and whose bad lines show a second counting.
func (p *producer) message(number int) []testbed.Edit {
	const edits, ids = 8, 300
	message := []testbed.Edit{{ID: fmt.Sprint("m", number), Text: new(fmt.Sprint("kept k", number%50))}}
	for range edits {
		message = append(message, testbed.RandomEdit(p.random, ids))
	}
	return message
}

func (p *producer) run(ctx context.Context, t *testing.T) {
	const pause = 200 * time.Millisecond
	for number := 1; p.hurry.Load() || stage.Sleep(ctx, pause); number++ {
		message := p.message(number)
		seq, sent := p.send(ctx, t, bytes.TrimSuffix(testbed.Lines(message), []byte("\n")))
		if !sent {
			return
		}
		p.mu.Lock()
		if seq <= uint64(len(p.log)) {
			t.Errorf("the broker confirmed sequence %d after %d", seq, len(p.log))
		}
		for p.shared.Load() && uint64(len(p.log)) < seq-1 {
			p.log = append(p.log, nil)
		}
		for p.repeats--; uint64(len(p.log)) < seq; p.repeats++ {
			p.log = append(p.log, message)
		}
		p.mu.Unlock()
	}
}

// send tries again when the publisher gives up, as someone would run `feed` again.
func (p *producer) send(ctx context.Context, t *testing.T, lines []byte) (seq uint64, sent bool) {
	for {
		publisher := feed.NewPublisher(ctx, p.corpus)
		_ = publisher.Add(lines) // Close returns the same error.
		progress, err := publisher.Close()
		if err == nil {
			return progress.LastSeq, true
		}
		if !stage.Sleep(ctx, 100*time.Millisecond) {
			return 0, false
		}
		t.Logf("the publisher gave up: %v", err)
	}
}

func (p *producer) confirmed() (log [][]testbed.Edit, repeats int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log, p.repeats
}

// subscriber follows scores.terms with a plain subscription.
type subscriber struct {
	latest atomic.Pointer[schema.Terms]
	heard  atomic.Int64
}

func subscribe(t *testing.T, conn *nats.Conn, corpus string) *subscriber {
	s := new(subscriber)
	s.latest.Store(new(schema.Terms))
	_, err := conn.Subscribe(schema.Subject(corpus, schema.SubjectScores, schema.JobTerms), func(message *nats.Msg) {
		terms := new(schema.Terms)
		if err := json.Unmarshal(message.Data, terms); err != nil {
			t.Errorf("a score cannot be read: %v", err)
			return
		}
		if last := s.latest.Load(); terms.AsOf < last.AsOf {
			t.Errorf("a subscriber saw as_of go back from %d to %d (headers %v)", last.AsOf, terms.AsOf, message.Header)
			return
		}
		s.latest.Store(terms)
		s.heard.Add(1)
	})
	testbed.Must(t, err)
	return s
}

// scoreDiffers returns how the counts behind a published score differ from a recount, or nil.
func scoreDiffers(score *schema.Terms, want testbed.Tally) error {
	if len(score.Terms) == 0 {
		return fmt.Errorf("the score as of %d has no terms", score.AsOf)
	}
	frequency, documents := map[string]uint64{}, map[string]uint32{}
	for _, document := range want.Documents {
		for word, count := range document.Words {
			frequency[word] += count
			documents[word]++
		}
	}
	for _, term := range score.Terms {
		if term.Frequency != frequency[term.Term] || term.Documents != documents[term.Term] {
			return fmt.Errorf("the score as of %d has %+v, and the recount %d times in %d documents", score.AsOf, term, frequency[term.Term], documents[term.Term])
		}
	}
	return nil
}
