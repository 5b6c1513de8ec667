package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

const presencePrefix = leasePrefix + "_"

// Presence returns the lease by which a worker shows that it is alive.
func (c *Catalog) Presence(worker schema.Worker) (*Lease, error) {
	description, err := json.Marshal(worker)
	return &Lease{catalog: c, cell: cell{c.leases, presencePrefix + worker.Stage + "." + worker.ID}, holder: string(description)}, err
}

// Present lists the workers of a stage that hold their [Catalog.Presence], oldest first.
func (c *Catalog) Present(ctx context.Context, stage string) ([]schema.Worker, error) {
	subjects, err := c.leases.subjects(ctx, presencePrefix+stage+".*")
	if err != nil {
		return nil, err
	}
	var workers []schema.Worker
	for _, subject := range subjects {
		description, _, err := cell{c.leases, subject}.read(ctx)
		if err != nil {
			return nil, err
		}
		var worker schema.Worker
		if json.Unmarshal(description, &worker) == nil { // It is empty if the lease has just expired.
			workers = append(workers, worker)
		}
	}
	slices.SortFunc(workers, func(a, b schema.Worker) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}

// Workers lists those who are [Catalog.Present], by stage.
func (c *Catalog) Workers(ctx context.Context) ([]schema.Worker, error) {
	var workers []schema.Worker
	for _, stage := range []string{schema.StageIngest, schema.StageAggregate, schema.StageScore} {
		present, err := c.Present(ctx, stage)
		if err != nil {
			return nil, ignoreMissing(err)
		}
		workers = append(workers, present...)
	}
	return workers, nil
}
