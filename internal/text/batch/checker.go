package batch

import (
	"time"

	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Checker refuses the lines that a [Counter] would, so that a sender hears of them. Each goroutine needs its own.
type Checker struct {
	quick, whole *document.Parser
	gauge        analysis.Gauge
}

// NewChecker returns a checker with the corpus's analyzer and limits.
func NewChecker(corpus schema.Corpus) *Checker {
	c := &Checker{quick: document.NewChecker(corpus.Limits)}
	if corpus.Analyzer.Version <= analysis.Version { // Only the workers can measure for a newer analyzer.
		c.whole, c.gauge = document.NewParser(corpus.Limits), analysis.NewGauge(corpus)
	}
	return c
}

// Check is [document.Parser.Parse], but may leave the title and text empty.
func (c *Checker) Check(data []byte, arrival time.Time) (document.Line, error) {
	line, err := c.quick.Parse(data, arrival)
	if err != nil || c.whole == nil || c.gauge.Clears(len(data), len(line.Labels)) {
		return line, err
	}
	if line, err = c.whole.Parse(data, arrival); err != nil {
		return line, err
	}
	return line, c.gauge.Check(len(line.Labels), line.Title, line.Text)
}
