package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

const presencePrefix = leasePrefix + "_"

// presence is what a worker says of itself. No query shows more than the Worker.
type presence struct {
	schema.Worker
	WebhookHosts []string `json:"webhook_hosts,omitempty"`
}

// Presence returns the lease by which a worker shows that it is alive.
func (c *Catalog) Presence(worker schema.Worker, webhookHosts ...string) (*Lease, error) {
	description, err := json.Marshal(presence{worker, webhookHosts})
	return &Lease{catalog: c, cell: cell{c.leases, presencePrefix + worker.Stage + "." + worker.ID}, holder: string(description)}, err
}

// Present lists the workers of a stage that hold their [Catalog.Presence], oldest first.
func (c *Catalog) Present(ctx context.Context, stage string) (workers []schema.Worker, err error) {
	present, err := c.present(ctx, stage)
	for _, p := range present {
		workers = append(workers, p.Worker)
	}
	return workers, err
}

func (c *Catalog) present(ctx context.Context, stage string) ([]presence, error) {
	subjects, err := c.leases.subjects(ctx, presencePrefix+stage+".*")
	if err != nil {
		return nil, err
	}
	var workers []presence
	for _, subject := range subjects {
		description, _, err := cell{c.leases, subject}.read(ctx)
		if err != nil {
			return nil, err
		}
		var worker presence
		if json.Unmarshal(description, &worker) == nil { // It is empty if the lease has just expired.
			workers = append(workers, worker)
		}
	}
	slices.SortFunc(workers, func(a, b presence) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}

// WebhookHosts returns those that any scorer which is present may post to.
func (c *Corpus) WebhookHosts(ctx context.Context) (hosts []string, err error) {
	scorers, err := c.catalog.present(ctx, schema.StageScore)
	for _, scorer := range scorers {
		hosts = append(hosts, scorer.WebhookHosts...)
	}
	return hosts, err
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
