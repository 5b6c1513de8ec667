// Package documents answers for one document by its id.
package documents

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/keyphrases"
	"github.com/fqstream/fqstream/schema"
)

// Get returns a document as it was sent.
var Get = query.Question[schema.GetQuery, schema.StoredDocument]{
	Name: "get", Summary: "One document, as it was sent", Example: `{"id":"n001"}`, Answer: answer, List: textPages{},
}

const shownKeyphrases = 10

func answer(ctx context.Context, c *query.Corpus, q schema.GetQuery) (reply *schema.StoredDocument, err error) {
	if q.ID == "" {
		return nil, schema.Errorf(schema.CodeBadRequest, `the request has no "id": give that of a document`)
	}
	err = c.Reader.WithTexts(ctx, func(snapshot *counts.Snapshot) (err error) {
		reply, err = read(ctx, c, snapshot, string(q.ID))
		return err
	})
	return reply, err
}

func read(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, id string) (*schema.StoredDocument, error) {
	ref, found := snapshot.Documents.WithID(id)
	if !found {
		return nil, query.NoDocument(id)
	}
	texts := c.Reader.Texts(snapshot)
	bytes, err := texts.Bytes(ctx, ref)
	if err == nil {
		err = query.Reserve(ctx, 2*bytes) // The text is unpacked, and then copied.
	}
	if err != nil {
		return nil, err
	}
	text, found, err := texts.Find(ctx, ref)
	if err != nil {
		return nil, err
	}
	row := ref.Document()
	reply := &schema.StoredDocument{
		Header: c.Header(snapshot.Tally.AsOf), ID: row.ID, Labels: row.Labels, Tags: row.Tags, Time: time.UnixMicro(row.Time).UTC(), Preview: row.Preview,
	}
	if row.Meta != "" {
		reply.Meta = []byte(row.Meta)
	}
	if !found {
		reply.Reason = c.NoText()
		return reply, nil
	}
	finder, err := keyphrases.NewFinder(c, snapshot, shownKeyphrases, nil)
	if err != nil {
		return nil, err
	}
	reply.Title, reply.Text, reply.Keyphrases = new(string(text.Title)), new(string(text.Body)), finder.Best(text.Title, text.Body)
	finder.Release()
	return reply, nil
}

// textPages cuts a document's title and text, taken end to end, between characters.
type textPages struct{}

// placeBytes is how far apart the places are at which a text can be cut.
const placeBytes = 64

func (textPages) Len(d *schema.StoredDocument) int {
	if d.Text == nil {
		return 0
	}
	return 1 + (len(*d.Title)+len(*d.Text))/placeBytes
}

func (textPages) Slice(d *schema.StoredDocument, from, to int) *schema.StoredDocument {
	page := *d
	if from > 0 { // What may be large is on the first page alone.
		page.Labels, page.Tags, page.Meta, page.Keyphrases = nil, nil, nil, nil
	}
	from, to = from*placeBytes, to*placeBytes
	page.Title, page.Text = new(cut(*d.Title, from, to)), new(cut(*d.Text, from-len(*d.Title), to-len(*d.Title)))
	return &page
}

func (textPages) Join(d, next *schema.StoredDocument) {
	*d.Title, *d.Text = *d.Title+*next.Title, *d.Text+*next.Text
}

// cut returns text[from:to], with each bound moved into the text and back to the start of a character.
func cut(text string, from, to int) string {
	bound := func(at int) int {
		at = min(max(at, 0), len(text))
		for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
			at--
		}
		return at
	}
	return text[bound(from):bound(to)]
}
