package source

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/text/document"
)

// A regular file's start is checked before it is fed. The start ends at whichever of these limits comes first.
const (
	startRecords = 1000
	startBytes   = 4 << 20
)

// errEnough ends a pass that needs only the first records.
var errEnough = errors.New("enough has been read")

// evidence is what the start of a file shows about whether the flags suit it. A missing text or a bad
// time in some records rejects only those; in all of them, it is taken for a mistake in the flags.
type evidence struct {
	records, bytes int
	// objects counts the mapped JSON records that are not deletes or relabels.
	objects int
	// names are the first top-level fields of the JSON records.
	names []string

	hasDocument, hasText, hasTime bool
	// blankRows counts a table's documents with neither text nor title, and filledRows its others.
	blankRows, filledRows int
	firstTime             time.Time
	// These are the first faults of their kinds, with their places.
	noText, badTime, badEncoding error
}

// checkStart reads the start of a regular file, and returns the mistake that it shows.
func (s *Source) checkStart(f *file) (r *reading, err error) {
	// If the dates leave their order open, a second pass stops at the first that needs it.
	for _, settling := range []bool{true, false} {
		r = s.newReading(f, document.DefaultLimits, nil)
		r.checking, r.settling = true, settling
		if err := s.readFile(f, r, new(atomic.Int64)); err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		if f.times = r.times; !r.times.MetYearLast() || r.times.IsSettled() {
			break
		}
	}
	if err := r.verdict(); err != nil {
		return nil, err
	}
	if r.evidence.isBlank() {
		return nil, r.stop(r.layout.HeaderLine, fmt.Errorf("the column %s is empty in every row: name the text's column with --text-field; the unused ones are %s",
			r.textNames(), quoteAll(r.layout.Unused)))
	}
	r.warnOfTitlesAlone()
	f.layout, f.firstTime = r.layout, r.evidence.firstTime
	return r, nil
}

// warnOfTitlesAlone notices JSON whose text is probably under another name.
func (r *reading) warnOfTitlesAlone() {
	if e := &r.evidence; e.hasDocument && !e.hasText && len(e.names) > 0 && len(r.layout.Unused) > 0 {
		r.file.warnings = []string{fmt.Sprintf("%s: its first records have a title and no %s; if the text is in %s, name that with --text-field",
			r.layout.File, r.textNames(), quoteAll(r.layout.Unused))}
	}
}

// awaitsTime reports whether the file has a field of times that has been empty so far.
func (r *reading) awaitsTime() bool {
	return !r.evidence.hasTime && slices.ContainsFunc(r.layout.Fields, func(m Mapping) bool { return m.Field == fieldTime })
}

// weigh adds a record to the evidence. A stream cannot wait for more, so its first document decides.
func (r *reading) weigh(line, size int, reason error) error {
	e := &r.evidence
	e.records, e.bytes = e.records+1, e.bytes+size
	switch {
	case errors.Is(reason, errNoText) && e.noText == nil:
		e.noText = r.stop(line, reason)
	case errors.Is(reason, document.ErrBadTime) && e.badTime == nil:
		e.badTime = r.stop(line, reason)
	case errors.Is(reason, errEncoding) && e.badEncoding == nil && r.layout.Format != FormatJSONLines:
		e.badEncoding = r.stop(line, reason)
	}
	if r.file.stream {
		if err := r.verdict(); err != nil {
			return err
		}
		if b, missing := r.missingField(); missing {
			return r.stop(line, fmt.Errorf("the first record has no field %q: correct %s, or if the field is rare, feed a file instead of a pipe; the fields are %s",
				b.name, b.flag, quoteAll(e.names)))
		}
		r.checking = !e.hasDocument
		return nil
	}
	if e.records < startRecords && e.bytes < startBytes {
		return nil
	}
	if err := r.verdict(); err != nil {
		return err
	}
	if _, missing := r.missingField(); missing || r.times.MetYearLast() || e.isBlank() || r.awaitsTime() {
		return nil // Only the rest of the file can tell.
	}
	return errEnough
}

// isBlank reports whether a table has several rows and all are blank, which suggests the wrong text column.
func (e *evidence) isBlank() bool { return e.blankRows > 1 && e.filledRows == 0 }

// verdict returns the mistake that the evidence shows, if any.
func (r *reading) verdict() error {
	switch e := &r.evidence; {
	case e.badEncoding != nil:
		return e.badEncoding
	case e.noText != nil && !e.hasText:
		return e.noText
	case !e.hasTime && !r.times.MetYearLast():
		return e.badTime
	}
	return nil
}

// missingField returns a field that a flag names and no JSON record has had so far.
func (r *reading) missingField() (binding, bool) {
	at := slices.IndexFunc(r.bindings, func(b binding) bool { return b.named && !r.found[b] })
	if at < 0 || r.evidence.objects == 0 {
		return binding{}, false
	}
	return r.bindings[at], true
}
