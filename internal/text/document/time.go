package document

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// readTime reads a line's time. A line stands alone, so it has no format or zone and learns nothing from others.
func readTime(value jsontext.Value) (int64, error) {
	var text string
	switch value.Kind() {
	case '0':
		// A JSON number is Unix time however small it is. 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
		const millisecondsFrom, millisecondsUntil = 1e11, 1e13
		number, _ := strconv.ParseFloat(string(value), 64) // One that is too large fails below.
		if math.Abs(number) < millisecondsFrom {
			return int64(math.Round(number * 1000 * 1000)), nil
		} else if -6e13 < number && number < millisecondsUntil {
			return int64(math.Round(number * 1000)), nil
		}
		text = string(value)
	case '"':
		if exact := new(time.Time); exact.UnmarshalJSON(value) == nil { // The usual form, without a copy.
			return exact.UnixMicro(), nil
		}
		text = strings.TrimSpace(string(unquote(nil, value)))
	default:
		text = string(value)
	}
	parsed, dated, err := (&TimeReader{zone: time.UTC}).Read(text)
	switch {
	case errors.Is(err, ErrTwoWays):
		return 0, fmt.Errorf(`"time" is %s, which reads two ways: write it as RFC 3339, such as "2025-03-01T09:30:00Z"`, []byte(value))
	case err != nil:
		return 0, fmt.Errorf(`"time" is %.60s: write it as RFC 3339, such as "2025-03-01T09:30:00Z", or as Unix seconds`, []byte(value))
	case !dated:
		return NoTime, nil
	}
	return parsed.UnixMicro(), nil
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
