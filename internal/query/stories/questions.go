// Package stories groups documents, as they arrive, by the event that they report. The assignments
// are kept in a journal that every scorer shares, and a story that breaks gives an event.
package stories

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Stories lists the largest stories of the chosen documents.
var Stories = query.Question[schema.GroupsQuery, schema.Stories]{
	Name: schema.JobStories, Summary: "The largest stories: events and their reports", Example: `{"top":5,"since":"7d"}`, Answer: answer,
	Bytes: func(s *counts.Snapshot, q schema.GroupsQuery) int { return groups.Bytes(s, q, s.Tally.Documents) },
	List:  query.Flat(func(r *schema.Stories) *[]schema.Story { return &r.Stories }),
	Score: &query.Score[schema.Stories]{
		Defaults: query.Every(10*time.Second, 20),
		Compute: func(ctx context.Context, c *query.Corpus, size int) (*schema.Stories, error) {
			return answer(ctx, c, schema.GroupsQuery{List: schema.List{Top: &size}, Fresh: true})
		},
		View: func(page *render.Page, r *schema.Stories, top int) {
			r.Stories = query.First(r.Stories, top)
			page.Stories(r)
		},
	},
	Jobs: []query.Job{{
		Name: schema.JobBreaking, Defaults: query.Every(0, 3), Needs: schema.JobStories, Start: storyLog.Start, Run: publishNews, Position: newsPosition,
	}},
	Events: []query.Subject{query.NewSubject(schema.SubjectStories, func(page *render.Page, event *schema.StoryEvent, top int) {
		event.Examples = query.First(event.Examples, top)
		page.StoryEvent(event)
	})},
	Fields: []query.Field{{Name: filter.Story, Need: store.NeedDocuments, Load: loadField}},
}

// On reports whether a corpus's scorers assign stories unasked.
func On(settings schema.Corpus) bool { return !settings.Jobs[schema.JobStories].Off }

// loadField writes nothing, so that it also serves a command that reads the store for itself.
func loadField(ctx context.Context, c *query.Corpus) (func(*counts.Snapshot) filter.Model, error) {
	ledger, err := Latest(ctx, c)
	var warning string
	if err == nil && c.Service && On(c.Settings()) {
		ledger, warning, err = recent(ctx, c)
	} else if err == nil {
		var manifest store.Manifest
		if manifest, err = c.Counts.Manifest(ctx); ledger.journal.Rows < manifest.Tally.NextRow {
			warning = "the newest documents have no story yet: `fqstream stories` assigns them"
		}
	}
	return func(*counts.Snapshot) filter.Model {
		field := groups.Field(ledger.Of, ledger.Current)
		field.Warning = warning
		return field
	}, err
}

func answer(ctx context.Context, c *query.Corpus, q schema.GroupsQuery) (*schema.Stories, error) {
	request, err := groups.Check(c, q)
	if err != nil {
		return nil, err
	}
	var (
		ledger *Ledger
		lacks  string
	)
	if q.Fresh {
		ledger, err = Current(ctx, c)
	} else {
		ledger, lacks, err = recent(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, request.Filter, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Stories, error) {
		d, err := newDescriber(c, corpus, request)
		if err != nil {
			return nil, err
		}
		var ranked ranking
		if request.Filter.All() {
			ranked = query.State[roster](c).rank(ledger, corpus.Snapshot, request.Top)
		} else {
			ranked = rank(ledger, choice.Documents, request.Top)
		}
		reply, err := d.list(ctx, ranked, choice.Documents)
		if err == nil && lacks != "" {
			reply.Reason = lacks
		}
		return reply, err
	})
}

func (d describer) list(ctx context.Context, ranked ranking, chosen *counts.Documents) (*schema.Stories, error) {
	axis, ids, members, total := groups.AxisOf(chosen), ranked.ids, ranked.members, ranked.total
	reply := &schema.Stories{Documents: chosen.Len(), Total: total, Series: axis.Series(), Stories: make([]schema.Story, len(ids))}
	switch {
	case d.snapshot.Tally.Documents == 0:
		reply.Reason = "the corpus is empty"
	case reply.Documents == 0:
		reply.Reason = "the filter chooses no document"
	case total == 0:
		reply.Reason = "the documents hold no terms"
	}
	for i, id := range ids {
		story, err := d.describe(ctx, id, members[id])
		if err != nil {
			return nil, err
		}
		story.Timeline = axis.Timeline()
		for _, ref := range members[id] {
			axis.Count(story.Timeline, ref)
		}
		reply.Stories[i] = story
	}
	return reply, nil
}
