// Package examples holds the example data, so that `fqstream serve --demo` needs no file.
package examples

import _ "embed" // For News.

// News is invented local news, as JSON Lines in order of time.
//
//go:embed news.jsonl
var News string
