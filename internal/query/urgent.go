package query

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/cores"
)

// Urgently runs work that somebody is to hear of at once, such as the matching of monitors. Meanwhile [Corpus.GiveWay] waits.
func (c *Corpus) Urgently(ctx context.Context, work func() error) error {
	if err := c.urgent.Take(ctx); err != nil {
		return err
	}
	defer c.urgent.Give()
	return work()
}

// GiveWay is for a job that works through many documents, with how many it has done. Now and then it
// waits for urgent work to end, though never for so long that the job would stand still.
func (c *Corpus) GiveWay(ctx context.Context, done int) {
	const (
		documentsPerPause, longestPause = 256, 250 * time.Millisecond
		// With a core each for a fit, the stories, the predictions and the monitors, nobody need wait.
		ampleCores = 4
	)
	if (done+1)%documentsPerPause != 0 || cores.Count() >= ampleCores {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	if c.urgent.Take(ctx) == nil {
		c.urgent.Give()
	}
}
