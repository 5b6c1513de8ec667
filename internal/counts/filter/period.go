package filter

import (
	"math"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Period holds the times with Since ≤ time < Until, in microseconds since 1970.
type Period struct{ Since, Until int64 }

// Always is the period with no bounds.
var Always = Period{math.MinInt64, math.MaxInt64}

// Period returns the times that the filter allows, in a corpus with this watermark.
func (f Filter) Period(watermark int64) Period {
	period := Always
	if f.since.kind != unbounded {
		period.Since = f.since.at(watermark)
	}
	if f.until.kind != unbounded {
		period.Until = f.until.at(watermark)
	}
	return period
}

// During returns the same filter for another period.
func (f Filter) During(period Period) Filter {
	f.since, f.until = bound{kind: absolute, microseconds: period.Since}, bound{kind: absolute, microseconds: period.Until}
	return f
}

// bound is one end of a period, as a request gives it.
type bound struct {
	kind         boundKind
	microseconds int64
	// unix says that it was written as a bare number.
	unix bool
}

type boundKind uint8

const (
	unbounded boundKind = iota
	absolute
	beforeWatermark
)

func (b bound) at(watermark int64) int64 {
	if b.kind == beforeWatermark {
		return watermark - b.microseconds
	}
	return b.microseconds
}

// noteSlip warns of a bound such as 2025, 20250301 or 7, which is Unix time and so in 1970, unless the corpus is of then too.
func (b bound) noteSlip(key string, choice *Choice) {
	const second, nineDigits = 1_000_000, 100_000_000
	if at := b.microseconds / second; b.unix && 0 < at && at < nineDigits && choice.corpus.Snapshot.Tally.Watermark/second >= nineDigits {
		choice.note("%s is %d, which counts seconds from 1970: write a date as 2025-03-01, and a span as 7d", key, at)
	}
}

func parseBound(key, text string) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	if at, valid := document.ParseTime(text); valid {
		return bound{absolute, at, strings.Trim(text, "0123456789") == ""}, nil
	}
	if strings.HasSuffix(text, "M") { // Elasticsearch and Grafana mean months by it, and a span would read it as minutes.
		return bound{}, schema.Errorf(schema.CodeBadRequest, "%s is %.60q, and a span has no months: write 30d for days, or 30m for minutes", key, text)
	}
	var span schema.Duration
	if span.UnmarshalText([]byte(text)) != nil || span < 0 {
		return bound{}, schema.Errorf(schema.CodeBadRequest,
			"%s is %.60q: give a time such as 2025-03-01 or 2025-03-01T09:30:00Z, or a span back from the newest document such as 7d", key, text)
	}
	return bound{kind: beforeWatermark, microseconds: time.Duration(span).Microseconds()}, nil
}
