package trends

import (
	"regexp"
	"strings"
	"time"
	"unicode"
)

var numeral = regexp.MustCompile(`^([0-9]+(st|nd|rd|th)|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)$`)

// isNumberOrDate reports whether a word is a bare number, or in English an ordinal, a number up to twelve, a day
// of the week or a month near a time. Those rise as the calendar moves.
// Another month may be news, as may a march in October.
func isNumberOrDate(word string, at int64) bool {
	if word = strings.ToLower(word); !strings.ContainsFunc(word, unicode.IsLetter) || numeral.MatchString(word) {
		return true
	}
	for day := range time.Weekday(7) {
		if word == strings.ToLower(day.String()) {
			return true
		}
	}
	const nearMonths, shortest = 2, 3
	now := timeOf(at).Month()
	for month := now - nearMonths; month <= now+nearMonths; month++ {
		name := strings.ToLower(((month+11)%12 + 1).String())
		if word == name || word == name[:shortest] || word == "sept" && name == "september" {
			return true
		}
	}
	return false
}
