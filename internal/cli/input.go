package cli

import "github.com/fqstream/fqstream/internal/feed/source"

// inputFlags name the documents that a command reads, and say how to read them.
type inputFlags struct {
	Paths []string       `arg:"" name:"path" help:"Files or folders of JSON Lines, JSON, CSV, TSV or text, gzipped or not; - is standard input."`
	Files source.Options `embed:""`
}

func (f inputFlags) open(a *app) (*source.Source, error) {
	if err := f.Files.Validate(); err != nil {
		return nil, usageError("%v", err)
	}
	return source.Open(f.Paths, a.stdin, f.Files)
}
