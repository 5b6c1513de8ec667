package document

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A static image has no zone files.

	"github.com/itchyny/timefmt-go"
)

// A [TimeReader]'s errors wrap one of these. Their advice is for someone who feeds a file.
var (
	ErrBadTime = errors.New("give its form with --time-format, choose another field with --time-field, or leave it out with --ignore-field")
	ErrTwoWays = errors.New("reads two ways")
)

// excelFormat is the time format of a spreadsheet's day numbers.
const excelFormat = "excel"

// TimeReader reads times in a given format, or in any that reads only one way. It learns from
// the dates that it reads: after 5/19/2006, the month comes first in 2/4/2012. A copy learns apart.
type TimeReader struct {
	format string
	zone   *time.Location
	// excluded has a bit for each of dateOrders that some date did not fit.
	excluded    uint8
	metYearLast bool
}

// NewTimeReader takes the values of --time-format and --timezone, which may be empty.
func NewTimeReader(format, zoneName string) (TimeReader, error) {
	zone, known := parseOffset(strings.ToUpper(zoneName))
	if !known {
		var err error
		if zone, err = time.LoadLocation(zoneName); err != nil {
			return TimeReader{}, fmt.Errorf("unknown --timezone %q: use a name such as Europe/Paris, or an offset such as +02:00", zoneName)
		}
	}
	if format != "" && format != excelFormat {
		if fault := formatFault(unpadded.Replace(format)); fault != "" {
			return TimeReader{}, fmt.Errorf("--time-format %q %s: use strftime, as in '%%d/%%m/%%Y %%H:%%M'", format, fault)
		}
	}
	return TimeReader{format: unpadded.Replace(format), zone: zone}, nil
}

// formatFault finds the slips with which a format would read every time, and read it wrongly.
func formatFault(format string) string {
	example := time.Date(2025, time.March, 14, 15, 9, 26, 0, time.UTC)
	back, err := timefmt.Parse(timefmt.Format(example, format), format)
	switch {
	case err != nil || back.Year() != example.Year():
		return "does not describe a date with its year"
	case back.Day() == example.Day() && back.Month() != example.Month():
		return "has a day but no month, which is %m"
	case strings.Count(format, "%m") > 1:
		return "has the month twice, where minutes are %M"
	case back.Hour() == example.Hour()-12:
		return "has hours up to 12 but no %p for AM and PM"
	}
	return ""
}

// unpadded drops the flag in %-d, since leading zeros are optional anyway.
var unpadded = strings.NewReplacer("%%", "%%", "%-", "%")

// isNoTime knows how databases and data frames write a missing time.
func isNoTime(text string) bool {
	return strings.HasPrefix(text, "0000-00-00") ||
		len(text) <= len("null") && slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", `\n`}, strings.ToLower(text))
}

// MetYearLast reports whether it has met a date such as 25/04/2025, so that an ambiguous one may follow.
func (p *TimeReader) MetYearLast() bool { return p.metYearLast }

// IsSettled reports whether the dates so far leave exactly one order of day, month and year.
func (p *TimeReader) IsSettled() bool { return bits.OnesCount8(p.excluded) == len(dateOrders)-1 }

// Read reads a trimmed time. Text that says there is none, such as NULL, is not dated.
func (p *TimeReader) Read(text string) (parsed time.Time, dated bool, err error) {
	const longest = 100
	switch {
	case isNoTime(text):
		return parsed, false, nil
	case len(text) > longest:
		err = ErrBadTime
	case p.format != "":
		if parsed, err = p.parseFormatted(text); err != nil {
			return parsed, false, fmt.Errorf("the time %q is no date in the format %q: %w", text, p.format, ErrBadTime)
		}
	default:
		parsed, err = p.parseUnformatted(text)
	}
	if year := parsed.UTC().Year(); err == nil && (year < 1 || year > 9999) {
		err = ErrBadTime
	}
	if errors.Is(err, ErrTwoWays) {
		return parsed, false, fmt.Errorf("the time %q %w", text, err)
	} else if err != nil {
		return parsed, false, fmt.Errorf("cannot read the time %.60q: %w", text, err)
	}
	return parsed, true, nil
}

func (p *TimeReader) parseUnformatted(text string) (time.Time, error) {
	// The usual forms are read without the patterns, which take far longer.
	if parsed, err := time.Parse(time.RFC3339, text); err == nil {
		return parsed, nil
	}
	layout := time.DateTime
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	if parsed, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), p.zone); err == nil {
		return parsed, nil
	}
	if number.MatchString(text) {
		return p.parseNumber(text)
	}
	return p.parseWritten(text)
}

func (p *TimeReader) parseFormatted(text string) (time.Time, error) {
	if p.format == excelFormat {
		return p.parseDayNumber(text)
	}
	parsed, err := timefmt.ParseInLocation(text, p.format, p.zone)
	if err != nil || parsed.Year() < 1000 { // %Y would take 25 for the year 25.
		return parsed, ErrBadTime
	}
	// The library turns 31 February into 3 March, and an unknown zone name into UTC.
	inUTC, _ := timefmt.ParseInLocation(text, p.format, time.UTC)
	if inUTC.Day() <= 3 && nonzeroDigits(timefmt.Format(inUTC, p.format)) != nonzeroDigits(text) {
		return parsed, ErrBadTime
	}
	if name, offset := parsed.Zone(); offset == 0 && parsed.Location() != p.zone && !slices.Contains([]string{"", "UTC", "GMT"}, name) {
		return parsed, ErrBadTime
	}
	return parsed, nil
}

func nonzeroDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// parseDayNumber reads days since 30 December 1899, with the time of day as the fraction.
func (p *TimeReader) parseDayNumber(text string) (time.Time, error) {
	const lastDay = 2958465 // 31 December 9999
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !number.MatchString(text) || days < 1 || days > lastDay {
		return time.Time{}, ErrBadTime
	}
	whole, fraction := math.Modf(days)
	return time.Date(1899, time.December, 30+int(whole), 0, 0, int(math.Round(fraction*24*60*60)), 0, p.zone), nil
}

// number matches plain decimals. It leaves out forms such as 1.74E+09, which a spreadsheet has rounded by up to months.
var number = regexp.MustCompile(`^-?\d+(?:[.,]\d+)?$`)

// parseNumber reads a date without separators, or a Unix time in the unit that its size shows.
func (p *TimeReader) parseNumber(text string) (time.Time, error) {
	const compact = "20060102150405"
	if size := len(text); (size == 8 || size == 12 || size == 14) && (text[:2] == "19" || text[:2] == "20") {
		if parsed, err := time.ParseInLocation(compact[:size], text, p.zone); err == nil && size == 12 {
			return parsed, fmt.Errorf("%w: give --time-format '%%Y%%m%%d%%H%%M', or write Unix milliseconds as seconds", ErrTwoWays)
		} else if err == nil {
			return parsed, nil
		}
	}
	value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // Too large a number fails below.
	switch size := math.Abs(value); {
	case size < 1e8:
		return time.Time{}, fmt.Errorf("it could be a year (%%Y), a spreadsheet's day number (excel) or Unix seconds (%%s): %w", ErrBadTime)
	case size < 1e11:
		value *= 1e6
	case size < 1e14:
		value *= 1e3
	case size < 1e17:
	case size < 1e20:
		value /= 1e3
	default:
		return time.Time{}, ErrBadTime
	}
	return time.UnixMicro(int64(math.Round(value))), nil
}
