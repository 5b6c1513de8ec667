package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type watchCommand struct {
	Subjects []string `arg:"" optional:"" name:"subject" help:"Subjects under fq.CORPUS., such as scores.terms or rejected; all of them by default."`
	Count    int      `placeholder:"N" help:"Stop after this many messages."`
	Top      int      `placeholder:"N" default:"10" help:"How much of each list to show (default 10). --json shows all that was published."`
}

func (watchCommand) Help() string {
	return `It begins with the last value of each score, and goes on until stopped. With --json each message is a line, with its "subject" added.

    fqstream watch scores.terms
    fqstream watch --json rejected`
}

// viewer writes one message of a subject for people.
type viewer func(page *render.Page, data []byte, top int) error

func view[T any](write func(page *render.Page, message *T, top int)) viewer {
	return func(page *render.Page, data []byte, top int) error {
		var message T
		if err := json.Unmarshal(data, &message); err != nil {
			return err
		}
		write(page, &message, top)
		return nil
	}
}

func first[T any](list []T, top int) []T {
	if top <= 0 {
		return list
	}
	return list[:min(top, len(list))]
}

// viewers holds the subjects that can be watched.
var viewers = map[string]viewer{
	schema.SubjectRejected: view(func(page *render.Page, r *schema.Rejection, _ int) { page.Rejection(*r) }),
	schema.SubjectScores + "." + schema.JobTerms: view(func(page *render.Page, terms *schema.Terms, top int) {
		terms.Terms = first(terms.Terms, top)
		page.Terms(terms, "documents")
	}),
	schema.SubjectScores + "." + schema.JobPhrases: view(func(page *render.Page, phrases *schema.Phrases, top int) {
		phrases.Terms = first(phrases.Terms, top)
		page.Phrases(phrases)
	}),
}

// subjects returns the chosen subjects, without the corpus's prefix.
func (c *watchCommand) subjects(corpus string) ([]string, error) {
	known := slices.Sorted(maps.Keys(viewers))
	if len(c.Subjects) == 0 {
		return known, nil
	}
	var chosen []string
	for _, given := range c.Subjects {
		name := strings.TrimRight(strings.TrimPrefix(given, schema.Subject(corpus)+"."), ".*>")
		matches := slices.DeleteFunc(slices.Clone(known), func(subject string) bool {
			return name != "" && subject != name && !strings.HasPrefix(subject, name+".")
		})
		if len(matches) == 0 {
			return nil, usageError("there is no subject %q to watch: use %s", given, strings.Join(known, ", "))
		}
		chosen = append(chosen, matches...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

func (c *watchCommand) Run(a *app) error {
	subjects, err := c.subjects(a.corpusName())
	if err != nil {
		return err
	}
	err = a.connected(toFollow, func(s *session) error {
		corpus, err := s.open()
		if err != nil {
			return err
		}
		w := &watcher{watchCommand: c, session: s, last: map[string]schema.Header{}}
		return w.follow(corpus, subjects)
	})
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}

type watcher struct {
	*watchCommand
	*session
	shown int
	// last holds the stored value that each score subject began with.
	last map[string]schema.Header
}

func (w *watcher) follow(corpus *store.Corpus, subjects []string) error {
	const backlog = 65536
	prefix, messages := schema.Subject(corpus.Name())+".", make(chan *nats.Msg, backlog)
	for _, subject := range subjects {
		if _, err := w.conn.ChanSubscribe(prefix+subject, messages); err != nil {
			return err
		}
	}
	for _, subject := range subjects {
		job, isScore := strings.CutPrefix(subject, schema.SubjectScores+".")
		if !isScore || w.done() {
			continue
		}
		result, err := retry(w.session, func(ctx context.Context) (store.Result, error) { return corpus.Result(ctx, job) })
		if err == nil && len(result.Data) > 0 {
			err = w.write(subject, result.Data)
			w.last[subject] = corpus.Header(result.AsOf)
		}
		if err != nil {
			return err
		}
	}
	for !w.done() {
		select {
		case <-w.ctx.Done():
			return context.Cause(w.ctx)
		case message := <-messages:
			if err := w.write(strings.TrimPrefix(message.Subject, prefix), message.Data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *watcher) done() bool { return w.Count > 0 && w.shown >= w.Count }

func (w *watcher) write(subject string, data []byte) error {
	var header schema.Header
	if json.Unmarshal(data, &header) != nil || !bytes.HasPrefix(data, []byte("{")) {
		w.status.Note("A message on %s is not one of fqstream's.", subject)
		return nil
	}
	// A score that came between subscribing and reading the stored one is no news.
	if began, found := w.last[subject]; found && began.Incarnation == header.Incarnation && header.AsOf < began.AsOf {
		return nil
	}
	w.shown++
	if w.JSON {
		type tagged struct {
			Subject string         `json:"subject"`
			Message jsontext.Value `json:",embed"`
		}
		render.JSON(w.page, tagged{subject, data})
		return w.page.Flush()
	}
	if strings.HasPrefix(subject, schema.SubjectScores+".") {
		w.page.Heading(fmt.Sprintf("%s  %s as of message %d", time.Now().Format(time.TimeOnly), subject, header.AsOf))
	}
	if err := viewers[subject](w.page, data, w.Top); err != nil {
		w.status.Note("A message on %s is not one of fqstream's.", subject)
	}
	return w.page.Flush()
}
