package source

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These match text in upper case with single spaces.
var (
	// The groups are the time of day, AM or PM, and the zone. The year may follow, as in `date`'s output.
	clockPattern = regexp.MustCompile(`(?:T|[ ,:_]+(?:AT )?)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M\b)? ?` +
		`((?:UTC|GMT)? ?[+-]\d{1,2}(?::?\d\d)?\b(?: [A-Z]{3,5}\b| \([A-Z ]+\))?|[A-Z]{1,5}\b)?`)
	offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)? ?([+-])(\d{1,2}):?(\d\d)?(?: .*)?$`)
	// yearLast is a date such as 03/04/2025.
	yearLast = regexp.MustCompile(`^(\d{1,2})([-/. ] ?)(\d{1,2})[-/. ] ?(\d{4}|\d\d)$`)
	weekday  = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[.,]* `)
	ordinal  = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
)

// respellings rewrite rarer forms into ones that the patterns above read. To save
// time, each is tried only on text that holds one of the characters in needs.
var respellings = []struct {
	needs   string
	pattern *regexp.Regexp
	to      string
}{
	{"M", regexp.MustCompile(`(\d ?[AP])\. ?M\.?`), "${1}M"},                                    // 9:30 p.m.
	{"M", regexp.MustCompile(`( \d{1,2}) ?([AP]M)\b`), "$1:00 $2"},                              // 9pm
	{"T", regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`), "$1-$2-${3}T$4:$5:$6"}, // 20250314T213000Z
	{"[", regexp.MustCompile(`(Z|[+-]\d\d:\d\d)\[[^]]+]$`), "$1"},                               // +01:00[Europe/Paris]
}

var datePunctuation = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "年", " ", "月", " ", "日", " ", "SEPTEMBER", "SEP", "SEPT", "SEP")

// dateLayouts are the unambiguous forms of a date, once the punctuation has become spaces.
var dateLayouts = []string{"2006 1 2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2Jan2006"}

// parseWritten reads a date, with or without a time of day and a zone.
func (p timeParser) parseWritten(text string) (parsed time.Time, dayAndMonth bool, err error) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	for _, respelling := range respellings {
		if strings.ContainsAny(text, respelling.needs) {
			text = respelling.pattern.ReplaceAllString(text, respelling.to)
		}
	}
	var clock time.Time
	var clockFormat, zoneName string
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		if clock, clockFormat, err = parseClock(parts[1], parts[2]); err != nil {
			return parsed, false, errBadTime
		}
		text, zoneName = strings.TrimSpace(strings.Replace(text, parts[0], " ", 1)), parts[3]
	}
	date, dayAndMonth, err := parseDate(text, clockFormat)
	if err != nil {
		return parsed, false, err
	}
	zone, isOffset := parseOffset(zoneName)
	if !isOffset {
		zone = p.zone
	}
	parsed = time.Date(date.Year(), date.Month(), date.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone)
	if zoneName != "" && !isOffset {
		// Names such as CST and IST each stand for several zones, so only --timezone can vouch for one.
		const layout = "2006-01-02 15:04:05.999999999 "
		if parsed, err = time.ParseInLocation(layout+"MST", parsed.Format(layout)+zoneName, zone); err != nil || parsed.Location() != zone {
			return parsed, false, fmt.Errorf("give the --timezone that %s stands for, or else %w", zoneName, errBadTime)
		}
	}
	return parsed, dayAndMonth, nil
}

// parseClock also returns the strftime form of the time of day, after a space.
func parseClock(digits, half string) (clock time.Time, format string, err error) {
	layout, format := "15:04", " %H:%M"
	if strings.Count(digits, ":") == 2 {
		layout, format = layout+":05", format+":%S"
	}
	if half != "" {
		layout, format = strings.Replace(layout, "15", "3", 1)+"PM", strings.Replace(format, "%H", "%I", 1)+" %p"
	}
	clock, err = time.Parse(layout, digits+half)
	return clock, format, err
}

func parseDate(text, clockFormat string) (date time.Time, dayAndMonth bool, err error) {
	if date, err = time.Parse(time.DateOnly, text); err == nil {
		return date, false, nil
	}
	text = ordinal.ReplaceAllString(weekday.ReplaceAllString(text, ""), "$1")
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		date, err = parseYearLast(parts[1], parts[3], parts[4], parts[2], clockFormat)
		return date, true, err
	}
	if date, err = time.Parse("2-Jan-06", text); err == nil { // Spreadsheets and Oracle put the day first.
		return date, false, nil
	}
	text = strings.Join(strings.Fields(datePunctuation.Replace(text)), " ")
	for _, layout := range dateLayouts {
		if date, err = time.Parse(layout, text); err == nil {
			return date, false, nil
		}
	}
	return date, false, errBadTime
}

// parseYearLast reads a date in which only the numbers can tell the day from the month.
func parseYearLast(first, second, year, separator, clockFormat string) (time.Time, error) {
	dayFirst, dayErr := time.Parse("2 1 2006", first+" "+second+" "+year)
	monthFirst, monthErr := time.Parse("1 2 2006", first+" "+second+" "+year)
	yearFormat := "%Y"
	switch {
	case len(year) == 2: // The year could also be the first number.
		yearFormat = "%y"
	case dayErr != nil && monthErr != nil:
		return time.Time{}, errBadTime
	case dayErr != nil:
		return monthFirst, nil
	case monthErr != nil || dayFirst.Equal(monthFirst):
		return dayFirst, nil
	}
	rest := separator + yearFormat + clockFormat
	return time.Time{}, fmt.Errorf("%w: give --time-format '%s' if the day comes first, or '%s' if the month does",
		errTwoWays, "%d"+separator+"%m"+rest, "%m"+separator+"%d"+rest)
}

// parseOffset reads a zone that needs no database, such as Z, UTC or +02:00.
func parseOffset(name string) (*time.Location, bool) {
	if name == "Z" || name == "UTC" || name == "GMT" || name == "UT" {
		return time.UTC, true
	}
	parts := offsetPattern.FindStringSubmatch(name)
	if parts == nil {
		return nil, false
	}
	hours, _ := strconv.Atoi(parts[2]) // The pattern admits only digits.
	minutes, _ := strconv.Atoi(cmp.Or(parts[3], "0"))
	seconds := (hours*60 + minutes) * 60
	if parts[1] == "-" {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), hours <= 14 && minutes < 60
}
