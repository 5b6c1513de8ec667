package score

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

// oneOff describes a fit that a query waits for, and that is not stored.
type oneOff[M any] struct {
	// key names all that the fit depends on, besides the counts.
	key string
	// maxAge is how long a fit still serves after the counts have moved on.
	maxAge time.Duration
	// heavy makes the fit take its turn with the others.
	heavy bool
	fit   func(snapshot *counts.Snapshot, workers int) (model *M, bytes int, err error)
}

// oneOffs holds recent one-off fits. The zero value is ready.
type oneOffs[M any] struct {
	mu sync.Mutex
	// kept has the newest first.
	kept []*keptFit[M]
}

type keptFit[M any] struct {
	fitted[M]
	bytes int
}

// get returns a fit of at least the counts that are committed now, or one within its maxAge.
func (o *oneOffs[M]) get(ctx context.Context, c *corpus, wanted oneOff[M]) (*fitted[M], error) {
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
		snapshot, err := c.reader.Snapshot(ctx, store.NeedDocuments)
		if err != nil {
			return err
		}
		model, bytes, err := wanted.fit(snapshot, workers)
		if err != nil {
			return err
		}
		fit := &keptFit[M]{fitted[M]{store.Model{AsOf: snapshot.Tally.AsOf, Settings: wanted.key, Fitted: time.Now()}, model}, bytes}
		o.keep(fit)
		found = &fit.fitted
		return nil
	}
	if wanted.heavy {
		err = heavy(ctx, awaited, work)
	} else {
		err = work(1)
	}
	return found, err
}

func (o *oneOffs[M]) find(wanted oneOff[M], asOf uint64) *fitted[M] {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, fit := range o.kept {
		if fit.Settings == wanted.key && (fit.AsOf >= asOf || time.Since(fit.Fitted) < wanted.maxAge) {
			return &fit.fitted
		}
	}
	return nil
}

func (o *oneOffs[M]) keep(newest *keptFit[M]) {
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

func (o *oneOffs[M]) expire() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = slices.DeleteFunc(o.kept, func(fit *keptFit[M]) bool { return time.Since(fit.Fitted) >= oneOffLife })
}
