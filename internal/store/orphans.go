package store

import (
	"context"
	"regexp"
	"slices"

	"github.com/fqstream/fqstream/schema"
)

// streamName matches the names of a corpus's streams, and gives its name and incarnation.
var streamName = regexp.MustCompile(`^(?:OBJ_)?FQ_(.+)_([a-z2-7]{12})_[A-Z]+$`)

func (c *Catalog) streamNames(ctx context.Context) ([]string, error) {
	return resend(ctx, c.Conn(), 0, func(ctx context.Context) (names []string, err error) {
		lister := c.js.StreamNames(ctx)
		for name := range lister.Name() {
			names = append(names, name)
		}
		return names, lister.Err()
	})
}

// incarnations returns those that have a stream on the broker, by the name of their corpus.
func (c *Catalog) incarnations(ctx context.Context) (map[string][]string, error) {
	names, err := c.streamNames(ctx)
	found := map[string][]string{}
	for _, name := range names {
		if parts := streamName.FindStringSubmatch(name); parts != nil && !slices.Contains(found[parts[1]], parts[2]) {
			found[parts[1]] = append(found[parts[1]], parts[2])
		}
	}
	return found, err
}

// orphan returns the corpus of this name whose streams have outlived its entry, or nil. found is what the catalog
// has for the name: nothing, or an entry that is not ready. Taking that at its word would replace or delete the corpus.
func (c *Catalog) orphan(ctx context.Context, name string, found entry) (*Corpus, error) {
	incarnations, err := c.incarnations(ctx)
	if err != nil {
		return nil, err
	}
	for _, incarnation := range incarnations[name] {
		if incarnation == found.Incarnation && found.Phase == phaseDropping {
			continue
		}
		corpus := c.corpus(entry{Corpus: schema.Corpus{Name: name, Incarnation: incarnation}, revision: found.revision})
		// Only a corpus that was ready has a spare entry.
		_, spare, err := readSpare[spareEntry](ctx, corpus, spareOfEntry)
		if err != nil || spare != 0 {
			return corpus, err
		}
		if incarnation == found.Incarnation && found.Phase == phaseRestoring {
			continue
		}
		// Empty streams are what a slow worker made again after a drop, or what a creation has made so far.
		for _, stream := range []*stream{corpus.state, corpus.segments.stream, corpus.terms.stream, corpus.Docs.stream} {
			if stream == corpus.Docs.stream && incarnation == found.Incarnation {
				break // It takes documents a moment before its corpus is ready.
			}
			if info, err := stream.info(ctx, ""); ignoreMissing(err) != nil || err == nil && info.State.Msgs > 0 {
				return corpus, err
			}
		}
	}
	return nil, nil
}
