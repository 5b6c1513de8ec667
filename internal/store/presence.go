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

// CountPresent returns the number of workers of a stage that hold their [Catalog.Presence].
func (c *Catalog) CountPresent(ctx context.Context, stage string) (int, error) {
	subjects, err := c.leases.subjects(ctx, presencePrefix+stage+".*")
	return len(subjects), err
}

// Workers lists the workers that hold their [Catalog.Presence], by stage and then by age.
func (c *Catalog) Workers(ctx context.Context) ([]schema.Worker, error) {
	var workers []schema.Worker
	for _, stage := range []string{schema.StageIngest, schema.StageAggregate, schema.StageScore} {
		subjects, err := c.leases.subjects(ctx, presencePrefix+stage+".*")
		if err != nil {
			return nil, ignoreMissing(err)
		}
		first := len(workers)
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
		slices.SortFunc(workers[first:], func(a, b schema.Worker) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	}
	return workers, nil
}
