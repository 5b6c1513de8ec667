// Package themes divides a corpus among its lasting subjects, names them, and keeps their ids through refits.
package themes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Themes lists the themes of the chosen documents. Its job keeps them fitted.
var Themes = query.Question[schema.GroupsQuery, schema.Themes]{
	Name: schema.JobThemes, Summary: "The lasting subjects, largest first", Example: `{"top":5,"fresh":true}`, Answer: answer,
	Bytes: func(s *counts.Snapshot, q schema.GroupsQuery) int { return groups.Bytes(s, q, Most) },
	List:  query.Flat(func(r *schema.Themes) *[]schema.Theme { return &r.Themes }),
	Score: &query.Score[schema.Themes]{
		Defaults: query.Every(30*time.Second, 50), Needs: schema.JobTopics, Settings: modelKey, Compute: score,
		Due: func(ctx context.Context, c *query.Corpus) (time.Time, error) { return query.RefitAt(ctx, c, modelKind) },
		View: func(page *render.Page, r *schema.Themes, top int) {
			r.Themes = query.First(r.Themes, top)
			page.Themes(r)
		},
	},
	Fields: []query.Field{{Name: filter.Theme, Need: store.NeedDocuments, Load: loadField}},
}

const modelKind = "themes"

type state struct{ model query.ModelSlot[Model] }

func modelKey(settings schema.Corpus) string {
	return fmt.Sprintf("v%d most=%d %s", format, settings.Themes, topics.SpaceKey(settings))
}

// kindIn returns the kind of model that is fitted in an LSI space. Only a fit needs that.
func kindIn(c *query.Corpus, space *query.Fitted[topics.Model]) query.ModelKind[Model] {
	fit := func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, _ *Model, workers int) (*Model, error) {
		previous, previousErr := lastModel(ctx, c)
		analyzer, err := c.Analyzer()
		if err = cmp.Or(err, previousErr); err != nil {
			return nil, err
		}
		texts := c.Reader.Texts(snapshot)
		find := func(ctx context.Context, ref counts.Ref) (counts.Text, bool, error) {
			text, found, err := texts.Find(ctx, ref)
			return text, found && err == nil, ctx.Err() // A fit can do without a text that a compaction has just moved.
		}
		return fitting{snapshot, space.Fit.Bind(snapshot.Terms), analyzer, find, min(settings.Themes, Most), previous}.fit(ctx, workers)
	}
	kind := query.ModelKind[Model]{Name: modelKind, Settings: modelKey, Need: store.NeedDocuments, Fit: fit, Encode: (*Model).encode, Decode: decode}
	if space != nil {
		kind.Basis = &space.Model
	}
	return kind
}

// lastModel returns the stored model whatever its settings and analyzer were, since its ids must go on. It may be nil.
func lastModel(ctx context.Context, c *query.Corpus) (*Model, error) {
	pointer, err := c.Models.Last(ctx, modelKind)
	if err != nil || pointer.Object == "" {
		return nil, err
	}
	data, err := c.Models.Load(ctx, pointer)
	if err != nil && !errors.Is(err, store.ErrModelUnusable) {
		return nil, err
	}
	model, _ := decode(data) // One that is lost or damaged counts as none.
	return model, nil
}

// Latest returns the stored model, or nil. It never fits one.
func Latest(ctx context.Context, c *query.Corpus) (*query.Fitted[Model], error) {
	return query.State[state](c).model.Latest(ctx, c, kindIn(c, nil))
}

// Assigner returns a function, for one goroutine, that gives a document of a snapshot its theme, or 0.
func (m *Model) Assigner(s *counts.Snapshot) func(counts.Ref) uint64 {
	assign := m.assigner(s.Terms)
	return func(ref counts.Ref) uint64 { return m.idOf(assign(ref)) }
}

func loadField(ctx context.Context, c *query.Corpus) (func(*counts.Snapshot) filter.Model, error) {
	fitted, err := Latest(ctx, c)
	request, requestErr := groups.Check(c, schema.GroupsQuery{})
	return func(s *counts.Snapshot) filter.Model {
		same := func(id uint64) uint64 { return id }
		if fitted == nil {
			field := groups.Field(func(counts.Ref) uint64 { return 0 }, same)
			field.Warning = "no themes have been found yet: `fqstream themes` finds them"
			return field
		}
		field := groups.Field(fitted.Fit.assign(s).of, same)
		field.Displays = map[string]string{}
		for _, t := range fitted.Fit.themes {
			id := strconv.FormatUint(t.id, 10)
			field.Names = append(field.Names, id)
			field.Displays[id], _ = t.shown(visible(s, request))
		}
		return field
	}, cmp.Or(err, requestErr)
}

func score(ctx context.Context, c *query.Corpus, size int) (*schema.Themes, error) {
	request, err := groups.Check(c, schema.GroupsQuery{List: schema.List{Top: &size}})
	if err != nil {
		return nil, err
	}
	space, err := topics.RecentSpace(ctx, c)
	if err != nil {
		return nil, err
	}
	fitted, err := query.State[state](c).model.Recent(ctx, c, kindIn(c, space))
	if err != nil {
		return nil, err
	}
	return list(ctx, c, fitted, request)
}

func answer(ctx context.Context, c *query.Corpus, q schema.GroupsQuery) (*schema.Themes, error) {
	request, err := groups.Check(c, q)
	if err != nil {
		return nil, err
	}
	fitted, err := Latest(ctx, c)
	if err == nil && (q.Fresh || fitted == nil || len(fitted.Fit.themes) == 0) {
		var space *query.Fitted[topics.Model]
		if space, err = topics.ModelFor(ctx, c, schema.ModelChoice{Fresh: true}, topics.ToDescribe, ""); err == nil {
			fitted, err = query.State[state](c).model.Current(ctx, c, kindIn(c, space), query.Awaited)
		}
	}
	if err != nil {
		return nil, err
	}
	return list(ctx, c, fitted, request)
}

func list(ctx context.Context, c *query.Corpus, fitted *query.Fitted[Model], request groups.Request) (*schema.Themes, error) {
	return query.FromChosen(ctx, c, store.NeedDocuments, request.Filter, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Themes, error) {
		reply := fitted.Fit.list(corpus.Snapshot, choice.Documents, request)
		reply.ModelAsOf = fitted.AsOf
		return reply, nil
	})
}

// visible accepts the terms that a snapshot still has, and that a request does not hide.
func visible(s *counts.Snapshot, request groups.Request) func(term string) bool {
	return func(term string) bool {
		_, held := s.Terms.ID(term)
		return held && !request.Hidden[term]
	}
}
