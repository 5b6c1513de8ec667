// Command ingest is a worker that turns documents into term counts.
package main

import (
	"os"

	"github.com/fqstream/fqstream/internal/cli"
	"github.com/fqstream/fqstream/pipeline"
)

func main() { os.Exit(cli.Worker("ingest", "Turn documents into term counts.", pipeline.Ingest)) }
