// Command aggregate is a worker that keeps the counts and commits them.
package main

import (
	"os"

	"github.com/fqstream/fqstream/internal/cli"
	"github.com/fqstream/fqstream/pipeline"
)

func main() { os.Exit(cli.Worker("aggregate", "Keep the counts and commit them.", pipeline.Aggregate)) }
