package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// fullMessageBytes is where larger messages stop being cheaper.
	fullMessageBytes = 2 << 20
	// Messages begin at this size, and then hold what the link carries in messageTime. So a slow
	// link still confirms often, and little is in doubt when a feed is stopped.
	leastMessageBytes = 128 << 10
	messageTime       = 500 * time.Millisecond
	// linger is how long a line waits for others to share its message.
	linger = 20 * time.Millisecond
	// fullLimit is how long a full stream is waited for while nothing is committed.
	fullLimit = 10 * time.Second
)

// Publisher gathers lines into messages. It keeps one message in flight, so that
// a retry cannot reorder them, and gathers the next meanwhile.
type Publisher struct {
	// Unhurried sends a message only when it is full or flushed, so that a busy machine cuts none short. It is for
	// input that never pauses, such as a file. Set it before the first line.
	Unhurried bool

	corpus       *store.Corpus
	id           string
	largestBytes int
	failed       chan struct{}

	mu           sync.Mutex
	changed      *sync.Cond
	messageBytes int
	pending      []byte
	lines, added int  // in pending, and in all
	due          bool // pending is to be sent as it is
	closed       bool
	err          error
	progress     Progress
}

// Progress is what the broker has confirmed.
type Progress struct {
	Lines int
	// FirstSeq and LastSeq are the sequences of the first and last message, or 0.
	FirstSeq, LastSeq uint64
}

// NewPublisher returns a publisher that works until it is closed or ctx ends.
func NewPublisher(ctx context.Context, corpus *store.Corpus) *Publisher {
	p := &Publisher{corpus: corpus, id: store.NewID(), failed: make(chan struct{})}
	p.largestBytes = min(fullMessageBytes, corpus.MessageBytes(), int(corpus.Settings().Storage.MaxBytes/4))
	p.messageBytes = min(leastMessageBytes, p.largestBytes)
	p.changed = sync.NewCond(&p.mu)
	go p.send(ctx)
	return p
}

// Fits returns why no message can hold a line of this size, or nil.
func (p *Publisher) Fits(size int) error {
	const storedOverhead = 256
	if size >= p.corpus.MessageBytes() {
		return fmt.Errorf("the document takes %s, and the broker's messages hold %s: raise max_payload in its configuration",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(p.corpus.Conn().MaxPayload())))
	}
	if limit := p.corpus.Settings().Storage.MaxBytes; int64(size+storedOverhead) > limit {
		return fmt.Errorf("the document takes %s, and the stream is full at %s: raise that with `fqstream config set --max-bytes`",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(limit)))
	}
	return nil
}

// Add queues a line that [Publisher.Fits], and blocks while the broker is behind.
func (p *Publisher) Add(line []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.err == nil && p.lines > 0 && len(p.pending)+len(line) >= p.messageBytes {
		p.markDue()
		p.changed.Wait()
	}
	if p.err != nil {
		return p.err
	}
	if p.closed {
		return errors.New("the publisher is closed")
	}
	p.added++
	if p.lines++; p.lines == 1 {
		p.changed.Broadcast()
	}
	p.pending = append(append(p.pending, line...), '\n')
	return nil
}

func (p *Publisher) markDue() {
	if !p.due && p.lines > 0 {
		p.due = true
		p.changed.Broadcast()
	}
}

// Flush waits until every line that was added before the call is confirmed.
func (p *Publisher) Flush() (Progress, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.markDue()
	for wanted := p.added; p.progress.Lines < wanted; p.changed.Wait() {
		if p.err != nil {
			return p.progress, p.err
		}
	}
	return p.progress, nil
}

// Close flushes the publisher and stops it.
func (p *Publisher) Close() (Progress, error) {
	p.mu.Lock()
	p.closed = true
	p.changed.Broadcast()
	p.mu.Unlock()
	return p.Flush()
}

// Failed is closed when the publisher has given up. [Publisher.Flush] then gives the reason.
func (p *Publisher) Failed() <-chan struct{} { return p.failed }

func (p *Publisher) send(ctx context.Context) {
	var message []byte
	for number := 1; ; number++ {
		var lines int
		if message, lines = p.take(message[:0]); lines == 0 {
			return
		}
		began := time.Now()
		seq, err := p.publish(ctx, fmt.Sprintf("%s-%d", p.id, number), message)
		carried := float64(len(message)) * messageTime.Seconds() / time.Since(began).Seconds()
		p.mu.Lock()
		p.messageBytes = int(min(max(carried, leastMessageBytes), float64(p.largestBytes)))
		if p.err = err; err == nil {
			p.progress = Progress{Lines: p.progress.Lines + lines, FirstSeq: cmp.Or(p.progress.FirstSeq, seq), LastSeq: seq}
		}
		p.changed.Broadcast()
		p.mu.Unlock()
		if err != nil {
			close(p.failed)
			return
		}
	}
}

// take waits for the next message, and leaves spare in its place. It returns no lines once closed and empty.
func (p *Publisher) take(spare []byte) (message []byte, lines int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.lines == 0 && !p.closed {
		p.changed.Wait()
	}
	if !p.Unhurried {
		timer := time.AfterFunc(linger, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.markDue()
		})
		defer timer.Stop()
	}
	for !p.due && !p.closed {
		p.changed.Wait()
	}
	message, lines = p.pending, p.lines
	p.pending, p.lines, p.due = spare, 0, false
	p.changed.Broadcast()
	return message, lines
}

// publish waits on a full stream for as long as commits are making room.
func (p *Publisher) publish(ctx context.Context, id string, message []byte) (uint64, error) {
	const fullPoll = 50 * time.Millisecond
	var asOf uint64
	for moved := time.Now(); ; {
		seq, err := store.Retry(ctx, p.corpus.Conn(), func(ctx context.Context) (uint64, error) { return p.corpus.Docs.Publish(ctx, id, message) })
		if !errors.Is(err, store.ErrFull) {
			return seq, err
		}
		if manifest, err := p.corpus.Counts.Manifest(ctx); err == nil && manifest.Tally.AsOf != asOf {
			asOf, moved = manifest.Tally.AsOf, time.Now()
		}
		if time.Since(moved) > fullLimit {
			return 0, schema.Errorf(schema.CodeStalled,
				"the stream of corpus %q is full and nothing is emptying it: check that an aggregator is running, or raise --max-bytes with `fqstream config set`",
				p.corpus.Name())
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-time.After(fullPoll):
		}
	}
}
