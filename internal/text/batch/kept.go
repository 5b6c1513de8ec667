package batch

import (
	"fmt"
	"iter"

	"github.com/fqstream/fqstream/internal/text/document"
)

// CountKept analyzes documents that a corpus already holds, and returns a batch of one message with a line for each.
// It stops at the first that this counter's analyzer would have refused, after which the counter is of no use.
func (c *Counter) CountKept(documents iter.Seq[document.Line]) (*Batch, error) {
	var message Message
	c.packed = make([]byte, 0, len(c.packed)+len(c.packed)/4)
	for kept := range documents {
		if err := c.analyze(&message, kept); err != nil {
			return nil, fmt.Errorf("the new analyzer refuses document %q, since %w", kept.ID, err)
		}
	}
	return c.finish(message), nil
}
