// Command score is a worker that answers queries and publishes scores.
package main

import (
	"os"

	"github.com/fqstream/fqstream/internal/cli"
	"github.com/fqstream/fqstream/pipeline"
)

func main() { os.Exit(cli.Worker("score", "Answer queries and publish scores.", pipeline.Score)) }
