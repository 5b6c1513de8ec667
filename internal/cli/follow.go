package cli

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/feed/follow"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// followFlags belong to the commands that can poll news feeds.
type followFlags struct {
	Follow []string        `placeholder:"URL" sep:"none" help:"Poll this RSS or Atom feed until stopped; repeatable."`
	Poll   schema.Duration `placeholder:"SPAN" default:"5m" help:"Time between the polls of each feed (default 5m)."`
}

func (f followFlags) feeds(options source.Options) ([]follow.Feed, error) {
	if time.Duration(f.Poll) < time.Second {
		return nil, usageError("--poll is %s: give 1s or more", f.Poll)
	}
	var feeds []follow.Feed
	for _, address := range slices.Compact(slices.Sorted(slices.Values(f.Follow))) {
		followed, err := follow.NewFeed(address, options)
		if err != nil {
			return nil, usageError("%v", err)
		}
		feeds = append(feeds, followed)
	}
	return feeds, nil
}

func followAll(ctx context.Context, follower follow.Follower, feeds []follow.Feed) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, followed := range feeds {
		group.Go(func() error { return follower.Follow(ctx, followed) })
	}
	return group.Wait()
}

func (c *feedCommand) follow(a *app, settings schema.Corpus) error {
	feeds, err := c.Following.feeds(c.Files)
	if err != nil {
		return err
	}
	if c.DryRun {
		return a.rehearseFeeds(settings, feeds)
	}
	err = a.connected(toCreate, func(s *session) error {
		corpus, err := c.find(s, settings)
		if err != nil {
			return err
		}
		return c.Following.followAloud(s, corpus, feeds, c.Labels)
	})
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}

func (a *app) rehearseFeeds(settings schema.Corpus, feeds []follow.Feed) (rejections error) {
	for _, followed := range feeds {
		input, err := followed.Open(a.ctx)
		if err == nil {
			err = a.rehearse(settings, input)
		}
		if errors.Is(err, errRejections) {
			rejections = err
		} else if err != nil {
			return err
		}
	}
	return rejections
}

// polled is a line of `feed --follow --json`. Its as_of is the message that holds the last item.
type polled struct {
	schema.Header
	schema.SourceStatus
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
}

// followAloud shows each poll that brought something or failed.
func (f followFlags) followAloud(s *session, corpus *store.Corpus, feeds []follow.Feed, labels labelFlags) error {
	var showing sync.Mutex
	report := func(poll follow.Poll) {
		showing.Lock()
		defer showing.Unlock()
		for _, refusal := range poll.Refusals {
			s.status.Note("%s:%d: %s", refusal.File, refusal.Line, refusal.Reason)
		}
		for _, warning := range poll.Warnings {
			s.status.Note("%s", warning)
		}
		if status := poll.Status; status.Error != "" {
			s.status.Note("%s: %s. Trying again in %s.", status.URL, status.Error, render.Seconds(time.Until(status.NextPoll).Seconds()))
		} else if poll.Seq > 0 {
			show(s.app, polled{corpus.Header(poll.Seq), status, poll.Accepted, len(poll.Refusals)}, func(p polled) {
				s.page.Line("%s: accepted %s and rejected %s.", p.URL, render.Counted(p.Accepted, "item"), render.Count(p.Rejected))
			})
			_ = s.page.Flush() // The page keeps its error for the command's end.
		}
	}
	return followAll(s.ctx, follow.Follower{Corpus: corpus, Every: time.Duration(f.Poll), KeepLabels: labels.KeepLabels, Report: report}, feeds)
}

// followInService logs the polls. If the corpus goes, the service goes on for the others.
func (f followFlags) followInService(ctx context.Context, corpus *store.Corpus, feeds []follow.Feed, log zerolog.Logger) {
	report := func(poll follow.Poll) {
		for _, warning := range poll.Warnings {
			log.Warn().Str("feed", poll.Status.URL).Msg(warning)
		}
		if status := poll.Status; status.Error != "" {
			log.Warn().Str("feed", status.URL).Str("error", status.Error).Time("next_poll", status.NextPoll).Msg("a poll failed")
		} else if poll.Seq > 0 {
			log.Info().Str("feed", status.URL).Int("accepted", poll.Accepted).Int("rejected", len(poll.Refusals)).Msg("polled")
		}
	}
	if err := followAll(ctx, follow.Follower{Corpus: corpus, Every: time.Duration(f.Poll), Report: report}, feeds); err != nil && ctx.Err() == nil {
		log.Error().Err(err).Msg("no longer following feeds")
	}
}
