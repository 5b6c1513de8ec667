package web

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/schema"
)

const (
	// heartbeat keeps proxies from closing a quiet stream, and lets both ends notice a dead one.
	heartbeat = 15 * time.Second
	// gatherTime lets a burst of events share one write.
	gatherTime = 20 * time.Millisecond
)

// chosenSubjects reads ?subject=, which may be repeated or hold commas. "scores" stands for every score, and nothing for all.
func chosenSubjects(r *http.Request) ([]string, error) {
	parameters, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, schema.Errorf(schema.CodeBadRequest, "the address is malformed (%v): write ?subject=scores.terms&subject=alerts", err)
	}
	for name := range parameters {
		if name != "subject" {
			return nil, schema.Errorf(schema.CodeBadRequest, "there is no parameter %.60q: use subject", name)
		}
	}
	if len(parameters) == 0 {
		return questions.SubjectsUnder(""), nil
	}
	var chosen []string
	for name := range strings.SplitSeq(strings.Join(parameters["subject"], ","), ",") {
		matches := questions.SubjectsUnder(name)
		if len(matches) == 0 || name == "" {
			return nil, schema.Errorf(schema.CodeBadRequest, "there is no subject %.60q: use %s", name, strings.Join(questions.SubjectsUnder(""), ", "))
		}
		chosen = append(chosen, matches...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

func (g *gateway) streamEvents(w http.ResponseWriter, r *http.Request) error {
	subjects, err := chosenSubjects(r)
	if err != nil {
		return err
	}
	corpus, err := g.open(r)
	if err != nil {
		return err
	}
	ctx, drop := context.WithCancelCause(r.Context())
	defer drop(nil)
	queue := &listener{limit: g.Limits.BacklogBytes, wake: make(chan struct{}, 1), drop: drop}
	for _, subject := range subjects {
		defer g.hub.join(topicKey{corpus.Name(), corpus.Settings().Incarnation, subject}, queue)()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would otherwise hold events back.
	if r.Method != http.MethodHead {
		g.pump(ctx, w, queue)
	}
	if ctx.Err() != nil && r.Context().Err() == nil {
		data, _ := query.Encode(failure(context.Cause(ctx))) // Two strings cannot fail.
		_ = g.writeEvents(w, event("dropped", data))         // The stream ends either way.
	}
	return nil
}

// pump writes a listener's events until it is dropped or its client has gone.
func (g *gateway) pump(ctx context.Context, w http.ResponseWriter, queue *listener) {
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for events := [][]byte{[]byte("retry: 1000\n\n")}; g.writeEvents(w, events...) == nil && stage.Sleep(ctx, gatherTime); {
		select {
		case <-queue.wake:
			events = queue.take()
		case <-beats.C:
			events = [][]byte{[]byte(":\n\n")}
		case <-ctx.Done():
			return
		}
	}
}

// writeBuffers are larger than the server's own, which would take a system call for every few events.
var writeBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

func (g *gateway) writeEvents(w http.ResponseWriter, events ...[]byte) error {
	control := http.NewResponseController(w)
	if err := control.SetWriteDeadline(time.Now().Add(g.Limits.WriteTime)); err != nil {
		return err
	}
	buffered := writeBuffers.Get().(*bufio.Writer)
	defer writeBuffers.Put(buffered)
	buffered.Reset(w)
	for _, event := range events {
		_, _ = buffered.Write(event) // Flush reports the error.
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return control.Flush()
}
