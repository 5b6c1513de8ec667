package source

import (
	"strings"
	"testing"
	"time"
)

func TestTimes(t *testing.T) {
	for _, c := range []struct {
		format, zone string
		want         string // in UTC, or part of the error
		texts        []string
	}{
		{"", "", "2025-03-14T21:30:00Z", []string{
			"2025-03-14T22:30:00+01:00", "2025-03-14 21:30", "2025-03-14t21:30:00z", "2025-03-14 23:30:00+02", "2025-03-14 21:30:00 UTC",
			"2025-03-14 16:30:00 -0500 EST", "2025/3/14 21:30:00.000", "14.03.2025 21:30", "3/14/2025 9:30 PM", "3/14/2025, 9:30:00\u202fpm",
			"Fri, 14 Mar 2025 21:30:00 GMT", "Fri Mar 14 21:30:00 +0000 2025", "Fri Mar 14 21:30:00 2025", "March 14th, 2025 at 9:30pm",
			"14/Mar/2025:21:30:00 +0000", "Fri Mar 14 2025 22:30:00 GMT+0100 (Central European Standard Time)", "14-Mar-25 21:30",
			"March 14, 2025 9:30 p.m.", "20250314T213000Z", "20250314T223000+0100", "2025-03-14T22:30:00+01:00[Europe/Paris]",
			"2025年3月14日 21:30", "20250314213000", "1741987800", "1741987800.0", "1741987800000", "1741987800000000", "1741987800000000000",
		}},
		{"", "", "2025-04-04T00:00:00Z", []string{"04/04/2025", "20250404", "4 April 2025", "Friday, April 4, 2025"}},
		{"", "", "2025-03-14T21:00:00Z", []string{"Mar 14, 2025 9pm", "14 March 2025 at 9 P.M."}},
		{"", "America/New_York", "2025-07-01T13:00:00Z", []string{"2025-07-01 09:00", "2025-07-01 09:00 EDT", "2025-07-01 13:00Z"}},
		{"", "+05:30", "2025-03-01T04:00:00Z", []string{"2025-03-01 09:30"}},
		{"%-d/%m/%Y", "", "2025-04-03T00:00:00Z", []string{"03/04/2025", "3/4/2025"}},
		{"%s", "", "1970-01-01T00:16:40Z", []string{"1000"}},
		{"excel", "", "2025-03-04T09:30:00Z", []string{"45720.3958333333", "45720,3958333333"}},

		{"", "", "reads two ways", []string{"03/04/2025", "3.4.2025 09:30", "13/04/25", "202503142130"}},
		{"", "", "'%m/%d/%Y %I:%M %p' if the month does", []string{"3/4/2025 9:30 PM"}},
		{"", "", "cannot read", []string{"2025-02-30", "31/02/2025", "45720", "2025", "1.74E+09", "09:30", "2025-03-01 25:00", "2025-03-01 09:30 +99", "2025-03-01T09:30[Europe/Paris]"}},
		{"", "", "--timezone that CST stands for", []string{"2025-03-01 09:30 CST"}},
		{"%d/%m/%Y", "", "no date in the format", []string{"31/02/2025", "04/13/2025", "03/04/25", "2025-03-01"}},
		{"%F %R %Z", "", "no date in the format", []string{"2025-03-14 09:30 CST"}},
	} {
		parser, err := newTimeParser(c.format, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range c.texts {
			parsed, _, err := parser.parse(text)
			got := parsed.UTC().Format(time.RFC3339Nano)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%q in format %q: got %s, want %s", text, c.format, got, c.want)
			}
		}
	}
}
