package trends

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Settings returns the stored settings with those that were given written over them.
func Settings(stored schema.TrendSettings, recent *schema.Duration, sensitivity string) (schema.TrendSettings, error) {
	const longest = 3650 * 24 * time.Hour
	defaults := schema.DefaultTrendSettings()
	settings := schema.TrendSettings{
		Recent: cmp.Or(stored.Recent, defaults.Recent), Sensitivity: cmp.Or(sensitivity, stored.Sensitivity, defaults.Sensitivity),
	}
	if recent != nil {
		settings.Recent = *recent
	}
	if length := time.Duration(settings.Recent); length < time.Second || length > longest || length%time.Millisecond != 0 {
		return settings, schema.Errorf(schema.CodeBadRequest, "recent is %s: give from 1s to 3650d, in whole milliseconds", length)
	}
	if _, known := margins[settings.Sensitivity]; !known {
		return settings, schema.Errorf(schema.CodeBadRequest, "sensitivity is %.60q: give low, medium or high", settings.Sensitivity)
	}
	return settings, nil
}

// tooShortToAlert is [shortWindow] for alerts, which need a past as long as the period.
func tooShortToAlert(window schema.Window, recent time.Duration) string {
	if cause := shortWindow(window, recent); cause != "" || window.Span == 0 || time.Duration(window.Span) > 2*recent {
		return cause
	}
	return fmt.Sprintf("the window of %s keeps too short a past for alerts; make --window more than twice --recent, with `fqstream config set`", window.Span)
}

// shortWindow explains that a window leaves no past to a recent period of this length. It is empty if it can leave one.
func shortWindow(window schema.Window, recent time.Duration) string {
	if window.Span == 0 || time.Duration(window.Span) > recent {
		return ""
	}
	return fmt.Sprintf("the window of %s keeps nothing older than the recent period of %s; shorten --recent or lengthen --window, with `fqstream config set`",
		window.Span, schema.Duration(recent))
}
