package cli

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

type reviewCommand struct {
	Next    reviewNextCommand    `cmd:"" help:"List the unlabelled documents that would teach most."`
	Suspect reviewSuspectCommand `cmd:"" help:"List the labelled documents that are likeliest to be wrong."`
}

type reviewFlags struct {
	List   listFlags   `embed:""`
	Filter filterFlags `embed:""`
	Fresh  freshFlags  `embed:""`
}

func (f reviewFlags) query(s *session) schema.ReviewQuery {
	return schema.ReviewQuery{List: f.List.list(), Filter: f.Filter.filter(), Fresh: f.Fresh.wanted(s)}
}

type reviewNextCommand struct {
	Review reviewFlags `embed:""`
}

func (reviewNextCommand) Help() string {
	return `They are those that the classifier is least sure of, and that are unlike each other. Label them, and ask again.

    fqstream review next --top 10
    fqstream relabel T1082 billing`
}

func (c *reviewNextCommand) Run(a *app) error {
	return askInSession(a, categories.ReviewNext, c.Review.query, a.page.ReviewNext)
}

type reviewSuspectCommand struct {
	Review reviewFlags `embed:""`
}

func (reviewSuspectCommand) Help() string {
	return `Each is judged by a model that did not learn from it. A score above 0 means that another category beat the document's own.

    fqstream review suspect --category billing`
}

func (c *reviewSuspectCommand) Run(a *app) error {
	return askInSession(a, categories.ReviewSuspect, c.Review.query, a.page.ReviewSuspect)
}

type relabelCommand struct {
	ID     string   `arg:"" help:"The document's id. An unknown one is a failure."`
	Labels []string `arg:"" optional:"" name:"label" sep:"none" help:"All the labels that it is to have."`
	Clear  bool     `help:"Leave it with no label."`
}

func (relabelCommand) Help() string {
	return `To correct many, feed lines such as {"id": "T1082", "relabel": ["billing"]}.

    fqstream relabel T1082 billing refunds`
}

// relabelled is the outcome of a relabel.
type relabelled struct {
	schema.Header
	ID       string   `json:"id"`
	Labels   []string `json:"labels"`
	Previous []string `json:"previous"`
}

func (c *relabelCommand) Run(a *app) error {
	switch {
	case c.Clear == (len(c.Labels) > 0):
		return usageError("give either the document's labels, or --clear")
	case slices.ContainsFunc(append(c.Labels, c.ID), func(name string) bool { return name == "" || !utf8.ValidString(name) }):
		return usageError("the id or a label is empty, or is not valid UTF-8")
	}
	var result relabelled
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		result, err = c.apply(s, corpus)
		return err
	})
	if err == nil {
		show(a, result, func(r relabelled) {
			a.page.Line("Document %q now has [%s], and had [%s].", r.ID, quoted(r.Labels), quoted(r.Previous))
		})
	}
	return err
}

func (c *relabelCommand) apply(s *session, corpus *store.Corpus) (relabelled, error) {
	line, err := query.Encode(struct {
		ID      string   `json:"id"`
		Relabel []string `json:"relabel"`
	}{c.ID, c.Labels})
	if err != nil {
		return relabelled{}, err
	}
	parsed, err := batch.NewChecker(corpus.Settings()).Check(line, time.Now())
	if err != nil {
		return relabelled{}, usageError("%v", err)
	}
	document, err := ask(s, documents.Get, schema.GetQuery{ID: schema.Name(c.ID)})
	if err != nil {
		return relabelled{}, err
	}
	before, err := retry(s, corpus.Counts.Manifest)
	if err != nil {
		return relabelled{}, err
	}
	publisher := feed.NewPublisher(s.ctx, corpus)
	if err = publisher.Fits(len(line)); err == nil {
		err = publisher.Add(line)
	}
	progress, closeErr := publisher.Close()
	if err = cmp.Or(err, closeErr); err != nil {
		return relabelled{}, err
	}
	after, err := corpus.Counts.Committed(s.ctx, progress.LastSeq)
	if err == nil && after.Tally.UnknownRelabels > before.Tally.UnknownRelabels && after.Tally.LastUnknownRelabel == c.ID {
		err = query.NoDocument(c.ID) // It was removed meanwhile.
	}
	return relabelled{corpus.Header(after.Tally.AsOf), c.ID, parsed.Labels, document.Labels}, err
}

// labelFlags belong to the commands that feed.
type labelFlags struct {
	KeepLabels bool `help:"Let a document that has no labels keep those of the one that it replaces."`
}

// labelMishaps is what went amiss with labels during a feed.
type labelMishaps struct {
	ErasedLabels    uint64 `json:"erased_labels,omitzero"`
	UnknownRelabels uint64 `json:"unknown_relabels,omitzero"`
}

// noteLabelMishaps mentions those between two commits. An aggregator of the first release sets their counts back.
func (s *session) noteLabelMishaps(before, after counts.Tally) labelMishaps {
	m := labelMishaps{
		ErasedLabels:    after.ErasedLabels - min(before.ErasedLabels, after.ErasedLabels),
		UnknownRelabels: after.UnknownRelabels - min(before.UnknownRelabels, after.UnknownRelabels),
	}
	if m.ErasedLabels > 0 {
		s.status.Note("Replacements erased the labels or corrections of %s. To keep them next time, leave the labels out of the feed and add --keep-labels.",
			render.Counted(m.ErasedLabels, "document"))
	}
	if m.UnknownRelabels > 0 {
		s.status.Note("Passed over %s of an unknown id; the last was %.200q.", render.Counted(m.UnknownRelabels, "relabel"), after.LastUnknownRelabel)
	}
	return m
}
