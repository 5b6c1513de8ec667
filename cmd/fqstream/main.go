// Command fqstream is the whole pipeline in one program, and its client commands.
package main

import (
	"os"

	"github.com/fqstream/fqstream/internal/cli"
)

func main() { os.Exit(cli.Main()) }
