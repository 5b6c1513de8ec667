package cli

import "github.com/fqstream/fqstream/schema"

type trendCommands struct{}

// alertFlags are the settings of the corpus's trends and alerts.
type alertFlags struct{}

func (alertFlags) apply(*schema.TrendSettings) error { return nil }

func alertSettings(schema.TrendSettings) [][2]string { return nil }
