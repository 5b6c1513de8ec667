package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Go accepts a fraction after the seconds of each of these.
var isoLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

// millisecondsFrom is where Unix times stop being seconds: 1e11 is the year 5138
// in seconds, and 1973 in milliseconds.
const millisecondsFrom = 1e11

// readTime reads ISO 8601, in UTC if it names no zone, or Unix seconds or milliseconds.
func readTime(value jsontext.Value) (int64, error) {
	switch value.Kind() {
	case '0':
		number, err := strconv.ParseFloat(string(value), 64)
		if err == nil && math.Abs(number) < millisecondsFrom {
			number *= 1000
		}
		if err == nil && number > -6e13 && number < 2.5e14 {
			return int64(math.Round(number * 1000)), nil
		}
	case '"':
		if exact := new(time.Time); exact.UnmarshalJSON(value) == nil { // The usual form, without a copy.
			return exact.UnixMicro(), nil
		}
		text := strings.ToUpper(strings.TrimSpace(string(unquote(nil, value))))
		if text == "" {
			return NoTime, nil
		}
		for _, layout := range isoLayouts {
			if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
				return parsed.UnixMicro(), nil
			}
		}
	}
	return 0, fmt.Errorf(`"time" is %.60s: write it as RFC 3339, such as "2025-03-01T09:30:00Z", or as Unix seconds`, []byte(value))
}

// ParseTime reads a time that is written as a document's may be, where Unix time may be a string too.
func ParseTime(text string) (microseconds int64, valid bool) {
	value := jsontext.Value(text)
	if value.Kind() != '0' || !value.IsValid() {
		value, _ = jsontext.AppendQuote(nil, text) // Invalid UTF-8 is no time either.
	}
	microseconds, err := readTime(value)
	return microseconds, err == nil && microseconds != NoTime
}
