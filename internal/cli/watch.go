package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/render"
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

// subjects returns the chosen subjects, without the corpus's prefix.
func (c *watchCommand) subjects(corpus string) ([]string, error) {
	known := questions.SubjectsUnder("")
	if len(c.Subjects) == 0 {
		return known, nil
	}
	var chosen []string
	for _, given := range c.Subjects {
		name := strings.TrimRight(strings.TrimPrefix(given, schema.Subject(corpus)+"."), ".*>")
		matches := questions.SubjectsUnder(name)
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
	if c.Count < 0 || c.Top < 0 {
		return usageError("--count and --top cannot be negative: give a positive number, or 0 for all")
	}
	err = a.connected(toFollow, func(s *session) error {
		if _, err := s.open(); err != nil {
			return err
		}
		return c.follow(s, subjects)
	})
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}

// watched is a subject's next message, or why it has none.
type watched struct {
	subject string
	data    []byte
	err     error
}

func (c *watchCommand) follow(s *session, subjects []string) error {
	// Every subscription is made before anything is shown, so that whoever has seen a first message misses no later one.
	followers := map[string]*remote.Follower{}
	for _, subject := range subjects {
		follower, err := remote.Follow(s.ctx, s.catalog, s.corpusName(), subject)
		if err != nil {
			return err
		}
		defer follower.Close()
		followers[subject] = follower
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	messages := make(chan watched)
	for subject, follower := range followers {
		go func() {
			for ctx.Err() == nil {
				data, err := follower.Next(ctx)
				select {
				case messages <- watched{subject, data, err}:
				case <-ctx.Done():
				}
			}
		}()
	}
	for shown := 0; c.Count == 0 || shown < c.Count; shown++ {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case message := <-messages:
			if message.err != nil {
				return fmt.Errorf("%s: %w", message.subject, message.err)
			}
			if err := c.write(s.app, message.subject, message.data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *watchCommand) write(a *app, subject string, data []byte) error {
	if a.JSON {
		type tagged struct {
			Subject string         `json:"subject"`
			Message jsontext.Value `json:",embed"`
		}
		render.JSON(a.page, tagged{subject, data})
		return a.page.Flush()
	}
	if strings.HasPrefix(subject, schema.SubjectScores+".") {
		var header schema.Header
		_ = json.Unmarshal(data, &header) // The follower has read it once already.
		a.page.Heading(fmt.Sprintf("%s  %s as of message %d", time.Now().Format(time.TimeOnly), subject, header.AsOf))
	}
	if err := questions.Subjects[subject].View(a.page, data, c.Top); err != nil {
		a.status.Note("A message on %s is not one of fqstream's.", subject)
	}
	return a.page.Flush()
}
