package document

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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
	yearLast   = regexp.MustCompile(`^(\d{1,2})([-/. ] ?)(\d{1,2})[-/. ] ?(\d{4}|\d\d)$`)
	weekday    = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[.,]* `)
	rfc822Date = regexp.MustCompile(`\b\d\d? [A-Z]{3} \d\d(?:\d\d)?$`)
	ordinal    = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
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
	{"T", regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)`), "$1-$2-${3}T$4:$5"},          // 20250314T2130Z
	{"[", regexp.MustCompile(`(Z|[+-]\d\d:\d\d)\[[^]]+]$`), "$1"},                               // +01:00[Europe/Paris]
}

var datePunctuation = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "年", " ", "月", " ", "日", " ", "SEPTEMBER", "SEP", "SEPT", "SEP")

// dateLayouts are the unambiguous forms of a date, once the punctuation has become spaces.
// With a month's name and a short year, spreadsheets, Jira and RFC 822 all put the day first.
var dateLayouts = []string{"2006 1 2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2Jan2006", "2 Jan 06"}

// dateOrders are the ways to read three numbers, with a year of four digits and of two.
var dateOrders = [...][2]string{{"2 1 2006", "2 1 06"}, {"1 2 2006", "1 2 06"}, {"2006 1 2", "06 1 2"}}

// rfc822Zones are hours from UTC.
var rfc822Zones = map[string]int{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

// parseWritten reads a date, with or without a time of day and a zone.
func (p *TimeReader) parseWritten(text string) (parsed time.Time, err error) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	for _, respelling := range respellings {
		if strings.ContainsAny(text, respelling.needs) {
			text = respelling.pattern.ReplaceAllString(text, respelling.to)
		}
	}
	var clock time.Duration
	var clockFormat, zoneName string
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		if clock, clockFormat, err = parseClock(parts[1], parts[2]); err != nil {
			return parsed, ErrBadTime
		}
		text, zoneName = strings.TrimSpace(strings.Replace(text, parts[0], " ", 1)), parts[3]
	}
	date, err := p.parseDate(text, clockFormat)
	if err != nil {
		return parsed, err
	}
	zone, isOffset := parseOffset(zoneName)
	if !isOffset {
		zone = p.zone
	}
	in := func(zone *time.Location) time.Time {
		return time.Date(date.Year(), date.Month(), date.Day(), 0, 0, int(clock/time.Second), int(clock%time.Second), zone)
	}
	if zoneName == "" || isOffset {
		return in(zone), nil
	}
	// Names such as CST and IST each stand for several zones, so --timezone has the first word.
	const layout = "2006-01-02 15:04:05.999999999 "
	if parsed, err = time.ParseInLocation(layout+"MST", in(time.UTC).Format(layout)+zoneName, zone); err == nil && parsed.Location() == zone {
		return parsed, nil
	}
	// Outside RFC 822's own form, CST is as likely to be China's.
	if hours, known := rfc822Zones[zoneName]; known && (zoneName != "CST" || rfc822Date.MatchString(text)) {
		return in(time.FixedZone("", hours*60*60)), nil
	}
	return parsed, fmt.Errorf("give the --timezone that %s stands for, or else %w", zoneName, ErrBadTime)
}

// parseClock returns the time since midnight, and its strftime form after a space.
func parseClock(digits, half string) (clock time.Duration, format string, err error) {
	layout, format := "15:04", " %H:%M"
	if strings.Count(digits, ":") == 2 {
		layout, format = layout+":05", format+":%S"
		if seconds := strings.LastIndexByte(digits, ':') + 1; digits[seconds:seconds+2] == "60" {
			digits, clock = digits[:seconds]+"59"+digits[seconds+2:], time.Second // As in Unix time, a leap second is the one after it.
		}
	}
	if half != "" {
		layout, format = strings.Replace(layout, "15", "3", 1)+"PM", strings.Replace(format, "%H", "%I", 1)+" %p"
	}
	parsed, err := time.Parse(layout, digits+half)
	return clock + parsed.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)), format, err
}

func (p *TimeReader) parseDate(text, clockFormat string) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, nil
	}
	text = ordinal.ReplaceAllString(weekday.ReplaceAllString(text, ""), "$1")
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		return p.parseYearLast(parts[1], parts[3], parts[4], parts[2], clockFormat)
	}
	text = strings.Join(strings.Fields(datePunctuation.Replace(text)), " ")
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, ErrBadTime
}

// parseYearLast reads a date in which only the numbers, or earlier dates, can tell the day from the month.
func (p *TimeReader) parseYearLast(first, second, year, separator, clockFormat string) (time.Time, error) {
	short, yearFormat := 0, "%Y"
	if len(year) == 2 {
		short, yearFormat = 1, "%y"
	}
	var readings, allowed []time.Time
	excluded := p.excluded
	for i, layouts := range dateOrders {
		date, err := time.Parse(layouts[short], first+" "+second+" "+year)
		if err != nil {
			excluded |= 1 << i
		} else if readings = append(readings, date); p.excluded&(1<<i) == 0 {
			allowed = append(allowed, date)
		}
	}
	if readings == nil {
		return time.Time{}, ErrBadTime
	}
	p.excluded, p.metYearLast = excluded, true
	for _, dates := range [][]time.Time{readings, allowed} {
		if len(slices.CompactFunc(dates, time.Time.Equal)) == 1 {
			return dates[0], nil
		}
	}
	rest := separator + yearFormat + clockFormat
	return time.Time{}, fmt.Errorf("%w: give --time-format '%s' if the day comes first, or '%s' if the month does",
		ErrTwoWays, "%d"+separator+"%m"+rest, "%m"+separator+"%d"+rest)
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
