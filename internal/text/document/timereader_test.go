package document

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
			"14/Mar/25 9:30 PM", "Fri, 14 Mar 2025 16:30:00 EST", "14 Mar 25 14:30 PDT", "Fri, 14 Mar 2025 15:30:00 CST", "3/14/25 21:30",
			"2025-03-15T03:00:00+0530", "2025-03-14T21:29:60Z", "20250314T2130Z", "2025-03-14T21:30:00", "2025-03-14T22:30+01:00",
			"2025年3月14日 21:30", "20250314213000", "1741987800", "1741987800.0", "1741987800000", "1741987800000000", "1741987800000000000",
		}},
		{"", "", "2025-04-04T00:00:00Z", []string{"04/04/2025", "20250404", "4 April 2025", "Friday, April 4, 2025"}},
		{"", "", "2025-03-14T21:00:00Z", []string{"Mar 14, 2025 9pm", "14 March 2025 at 9 P.M."}},
		{"", "America/New_York", "2025-07-01T13:00:00Z", []string{"2025-07-01 09:00", "2025-07-01 09:00 EDT", "2025-07-01 13:00Z"}},
		{"", "Asia/Shanghai", "2025-03-04T01:15:00Z", []string{"Tue, 04 Mar 2025 09:15:00 CST"}},
		{"", "", "2017-01-01T00:00:00Z", []string{"2016-12-31T23:59:60Z"}},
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
		for _, text := range c.texts {
			reader, err := NewTimeReader(c.format, c.zone)
			if err != nil {
				t.Fatal(err)
			}
			parsed, _, err := reader.Read(text)
			got := parsed.UTC().Format(time.RFC3339Nano)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%q in format %q: got %s, want %s", text, c.format, got, c.want)
			}
			if c.format+c.zone != "" {
				continue
			}
			line, lineErr := NewParser(DefaultLimits).ParseText([]byte(`{"text":"","time":"` + text + `"}`))
			if (lineErr == nil) != (err == nil) || err == nil && line.Time != parsed.UnixMicro() {
				t.Errorf("%q in a line: got %d and %v, but %s in a file", text, line.Time, lineErr, got)
			}
		}
	}
}

func TestEarlierDatesSettleTheOrder(t *testing.T) {
	for dates, want := range map[string]string{
		"5/19/2006 2/4/2012":           "2012-02-04",
		"19/5/2006 2/4/2012":           "2012-04-02",
		"13/04/25 3/4/25":              "2025-04-03", // The first has no month first, and the second no year.
		"31/02/2025 2/4/2012":          "two ways",
		"5/19/2006 19/5/2006":          "2006-05-19",
		"5/19/2006 19/5/2006 2/4/2012": "two ways",
	} {
		reader, got := TimeReader{zone: time.UTC}, ""
		for date := range strings.FieldsSeq(dates) {
			parsed, _, err := reader.Read(date)
			if got = parsed.Format(time.DateOnly); err != nil {
				got = err.Error()
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: the last is %s, want %s", dates, got, want)
		}
	}
}
