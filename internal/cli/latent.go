package cli

import (
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

type latentCommands struct{}

type weightsCommands struct{}

type evalSearchCommands struct{}

// modelFlags are the settings of the corpus's own LSI model.
type modelFlags struct{}

func (modelFlags) apply(*schema.Model) error { return nil }

func modelSettings(schema.Model) [][2]string { return nil }

// latentReport is the part of run's report that LSI gives.
type latentReport struct{}

func gatherLatent(*session, schema.List, []string) (latentReport, error) { return latentReport{}, nil }

func (latentReport) write(*render.Page) {}
