package stories

import (
	"context"
	"slices"

	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// NameAlerts gives each alert the story that most of its documents are in, if that has a third of them and more than one.
func NameAlerts(ctx context.Context, c *query.Corpus, alerts []schema.Alert) error {
	if len(alerts) == 0 || !On(c.Settings()) {
		return nil
	}
	ledger, _, err := recent(ctx, c)
	if err != nil {
		return err
	}
	filters, fields := make([]filter.Filter, len(alerts)), []string{}
	for i, alert := range alerts {
		since, until := schema.Name(alert.Since.Format(time.RFC3339Nano)), schema.Name(alert.Until.Format(time.RFC3339Nano))
		if filters[i], err = filter.New(schema.Filter{Where: alert.Where, Since: since, Until: until}); err != nil {
			return err
		}
		fields = append(fields, filters[i].Models()...)
	}
	return c.WithDocuments(ctx, store.NeedDocuments, fields, func(corpus filter.Corpus) error {
		d, err := newDescriber(c, corpus, groups.Request{})
		for i := 0; i < len(alerts) && err == nil; i++ {
			var choice *filter.Choice
			if choice, err = filters[i].Choose(ctx, corpus); err == nil {
				err = d.name(ctx, &alerts[i], ledger, choice.Documents)
			}
		}
		return err
	})
}

func (d describer) name(ctx context.Context, alert *schema.Alert, ledger *Ledger, documents *counts.Documents) error {
	ids, _ := largest(ledger, documents, 1)
	if len(ids) == 0 {
		return nil
	}
	members := slices.DeleteFunc(slices.Collect(documents.All()), func(ref counts.Ref) bool { return ledger.Of(ref) != ids[0] })
	if len(members) < 2 || 3*len(members) < documents.Len() {
		return nil
	}
	story, err := d.describe(ctx, ids[0], members)
	alert.Story, alert.Headline = story.ID, story.Headline
	return err
}
