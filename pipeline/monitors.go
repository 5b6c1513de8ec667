package pipeline

import (
	"context"

	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/schema"
)

// WithWebhookHosts returns a context under which [Score] lets monitors post to these hosts, and no others.
// Each is a HOST:PORT, or a host alone for all its ports.
func WithWebhookHosts(ctx context.Context, hosts ...string) context.Context {
	return stage.WithWebhookHosts(ctx, hosts)
}

// AddMonitor adds a monitor of the documents that are confirmed after it returns. The reply has the webhook's
// secret if the request left that out. Like the other changes of monitors, it needs a worker's rights on the broker.
func (c *Client) AddMonitor(ctx context.Context, monitor schema.NewMonitor) (*schema.MonitorChange, error) {
	corpus, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	return monitors.Add(ctx, corpus, monitor)
}

// RemoveMonitor deletes a monitor, with its webhook's backlog.
func (c *Client) RemoveMonitor(ctx context.Context, name string) error {
	return c.changeMonitor(ctx, monitors.Remove, name)
}

// PauseMonitor stops a monitor's watching and posting. Its webhook keeps its backlog.
func (c *Client) PauseMonitor(ctx context.Context, name string) error {
	return c.changeMonitor(ctx, monitors.Pause, name)
}

// ResumeMonitor has a paused or restored monitor watch the documents that are confirmed after it returns.
func (c *Client) ResumeMonitor(ctx context.Context, name string) error {
	return c.changeMonitor(ctx, monitors.Resume, name)
}

func (c *Client) changeMonitor(ctx context.Context, change monitors.Change, name string) error {
	corpus, err := c.open(ctx)
	if err == nil {
		_, err = change(ctx, corpus, name)
	}
	return err
}
