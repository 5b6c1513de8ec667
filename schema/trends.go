package schema

// TrendSettings holds the settings of a corpus's trends and alerts.
type TrendSettings struct{}

// DefaultTrendSettings returns the trend settings of a new corpus.
func DefaultTrendSettings() TrendSettings { return TrendSettings{} }
