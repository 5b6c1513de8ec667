// Package render writes results for people and for programs. Users' text passes
// through it on its way to a terminal, which it must never be able to command.
package render

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// unsafe reports whether a terminal would act on a character, or let it reorder a line.
func unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text on one line, with control characters spelt out as Go escapes.
func Safe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if unsafe(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// SafeJSON returns compact JSON with the same value, in which the control
// characters that JSON allows raw are escaped too.
func SafeJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, unsafe) {
		return data
	}
	safe := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}

// Count returns a whole number with thousands separators.
func Count[N int | uint32 | uint64](n N) string { return humanize.Comma(int64(n)) }

// Counted returns a number with its noun: "1 term", "2 terms".
func Counted[N int | uint32 | uint64](n N, noun string) string {
	return Count(n) + " " + english.PluralWord(int(n), noun, "")
}

// Scale returns a format for a column of scores that gives them all the same
// number of decimals, enough for four digits of the largest.
func Scale[T any](rows []T, score func(T) float64) func(float64) string {
	largest := 0.0
	for _, row := range rows {
		largest = max(largest, math.Abs(score(row)))
	}
	decimals := 3
	if largest > 0 {
		decimals = min(max(3-int(math.Floor(math.Log10(largest))), 0), 12)
	}
	return func(value float64) string {
		if math.Abs(value) < math.Pow10(-decimals)/2 {
			value = 0 // Or it could be shown as -0.000.
		}
		return strconv.FormatFloat(value, 'f', decimals, 64)
	}
}

// Bar draws a share between 0 and 1 in up to width cells.
func Bar(share float64, width int) string {
	if !(share > 0) {
		return ""
	}
	eighths := int(math.Round(min(share, 1) * float64(8*width)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
