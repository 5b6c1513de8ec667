package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
)

// A scorer keeps a corpus's last one-off fits for a while, since the next query often wants the same.
const (
	oneOffsKept     = 32
	oneOffBytesKept = 256 << 20
	oneOffLife      = 2 * time.Minute
)

// OneOff describes a fit that a query waits for, and that is not stored.
type OneOff[M any] struct {
	// Key names all that the fit depends on, besides the counts.
	Key string
	// MaxAge is how long a fit still serves after the counts have moved on.
	MaxAge time.Duration
	// Heavy makes the fit take its turn with the others.
	Heavy bool
	Fit   func(snapshot *counts.Snapshot, workers int) (model *M, bytes int, err error)
}

// OneOffs holds recent one-off fits. The zero value is ready.
type OneOffs[M any] struct {
	// light lets one fit that is not heavy run at a time, so that a rush of queries shares it.
	light Turn

	mu sync.Mutex
	// kept has the newest first.
	kept []*keptFit[M]
}

type keptFit[M any] struct {
	Fitted[M]
	bytes int
}

// Get returns a fit of at least the counts that are committed now, or one within its maxAge.
func (o *OneOffs[M]) Get(ctx context.Context, c *Corpus, wanted OneOff[M]) (*Fitted[M], error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	found := o.find(wanted, manifest.Tally.AsOf)
	if found != nil {
		return found, nil
	}
	work := func(workers int) error {
		if found = o.find(wanted, manifest.Tally.AsOf); found != nil { // The work that this waited for was the same fit.
			return nil
		}
		snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
		if err != nil {
			return err
		}
		model, bytes, err := wanted.Fit(snapshot, workers)
		if err != nil {
			return err
		}
		fit := &keptFit[M]{Fitted[M]{store.Model{AsOf: snapshot.Tally.AsOf, Settings: wanted.Key, Fitted: time.Now()}, model}, bytes}
		o.keep(fit)
		found = &fit.Fitted
		return nil
	}
	if wanted.Heavy {
		err = c.Heavy(ctx, Awaited, work)
	} else {
		if err = o.light.Take(ctx); err == nil {
			defer o.light.Give()
			err = work(1)
		}
	}
	return found, err
}

func (o *OneOffs[M]) find(wanted OneOff[M], asOf uint64) *Fitted[M] {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, fit := range o.kept {
		if fit.Settings == wanted.Key && (fit.AsOf >= asOf || time.Since(fit.Model.Fitted) < wanted.MaxAge) {
			return &fit.Fitted
		}
	}
	return nil
}

func (o *OneOffs[M]) keep(newest *keptFit[M]) {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept, bytes := []*keptFit[M]{newest}, newest.bytes
	for _, fit := range o.kept {
		if fit.Settings != newest.Settings && len(kept) < oneOffsKept && bytes+fit.bytes <= oneOffBytesKept {
			kept, bytes = append(kept, fit), bytes+fit.bytes
		}
	}
	o.kept = kept
	time.AfterFunc(oneOffLife, o.expire)
}

func (o *OneOffs[M]) expire() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = slices.DeleteFunc(o.kept, func(fit *keptFit[M]) bool { return time.Since(fit.Model.Fitted) >= oneOffLife })
}
