package query

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
)

// A job refits at once when this share of the documents has changed. A smaller change waits for a
// time that follows the cost of a fit, so that a slow feed is refitted in the end, at a small share of a core.
const (
	refitShare           = 0.02
	patiencePerToken     = 100 * time.Microsecond
	longestRefitPatience = time.Hour
)

// refitAt returns when a model should give way to a fit of these counts, or the zero time if it has seen them.
func refitAt(model store.Model, now counts.Tally) time.Time {
	if model.AsOf >= now.AsOf {
		return time.Time{}
	}
	added := float64(now.NextRow) - float64(model.Rows)
	removed := float64(model.Documents) + added - float64(now.Documents)
	return model.Fitted.Add(RefitPatience(added+removed, float64(model.Documents), now.Tokens))
}

// RefitPatience returns how long a fit to some documents may stand once so many have come or gone. tokens is their size now.
func RefitPatience(changed, fitted float64, tokens uint64) time.Duration {
	if changed >= refitShare*fitted {
		return 0
	}
	return min(time.Duration(tokens)*patiencePerToken, longestRefitPatience)
}

// RefitAt returns when [ModelSlot.Recent] will next fit a kind of model if nothing more is committed, or the zero time if it will not.
func RefitAt(ctx context.Context, c *Corpus, kind string) (time.Time, error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return time.Time{}, err
	}
	model, err := c.Models.Latest(ctx, kind)
	return refitAt(model, manifest.Tally), err
}

// Recent is [ModelSlot.Current] for a job: it keeps the stored model until enough has changed.
func (s *ModelSlot[M]) Recent(ctx context.Context, c *Corpus, kind ModelKind[M]) (*Fitted[M], error) {
	due, err := RefitAt(ctx, c, kind.Name)
	if err != nil {
		return nil, err
	}
	if time.Now().Before(due) {
		if latest, err := s.Latest(ctx, c, kind); latest != nil || err != nil {
			return latest, err
		}
	}
	return s.Current(ctx, c, kind, InBackground)
}
