package head

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// feed applies lines to tables, with arrival times that the test chooses.
type feed struct {
	testing.TB
	*Tables
	counter *batch.Counter
	now     int64 // in Unix seconds
}

func newFeed(t testing.TB, counting schema.Counting) *feed {
	analyzer, settingsErr := analysis.Settings(analysis.Options{Tokenizer: schema.TokenizerWhitespace})
	counter, counterErr := batch.NewCounter(schema.Corpus{Analyzer: analyzer, Limits: document.DefaultLimits, Counting: counting})
	tables, err := Resume(counts.Checkpoint{}, counting)
	if err := errors.Join(settingsErr, counterErr, err); err != nil {
		t.Fatal(err)
	}
	return &feed{TB: t, Tables: tables, counter: counter, now: 1e6}
}

func (f *feed) send(lines ...string) {
	b := f.counter.Count(batch.Raw{Seq: f.AsOf() + 1, Arrival: time.Unix(f.now, 0), Data: []byte(strings.Join(lines, "\n"))})
	f.Apply(&b.Messages[0], NewDictionary(b))
}

func (f *feed) expect(ids string) counts.Tally {
	f.Helper()
	checkpoint := f.Seal()
	var live []string
	for ref := range new(counts.Documents).With(checkpoint.Segments).All() {
		live = append(live, ref.ID())
	}
	if slices.Sort(live); strings.Join(live, " ") != ids {
		f.Errorf("the documents are %v, want %s", live, ids)
	}
	return checkpoint.Tally
}

func dated(id string, seconds int64) string {
	return fmt.Sprintf(`{"id":%q,"text":%[1]q,"time":%d}`, id, seconds)
}

var hourWindow = schema.Window{Span: schema.Duration(time.Hour)}

func TestATimeWindowEndsExactly(t *testing.T) {
	f := newFeed(t, schema.Counting{FirstWindow: hourWindow})
	f.send(dated("a", 100), dated("b", 101), dated("c", 3699), `{"id":"undated","text":""}`)
	f.expect("a b c undated")
	f.send(dated("d", 3700), dated("late", 100))
	f.expect("b c d undated")
	f.send(dated("c", 50)) // A late replacement takes the old version with it.
	f.now += 1e6           // An idle feed keeps its window.
	f.send(`{"id":"b","relabel":["x"]}`)
	if tally := f.expect("b d undated"); tally.Late != 2 || tally.Watermark != 3700e6 {
		t.Errorf("the tally is %+v", tally)
	}
}

func TestATimeAheadOfItsArrivalMovesTheWatermarkOnlyThatFar(t *testing.T) {
	f := newFeed(t, schema.Counting{FirstWindow: hourWindow})
	f.send(dated("a", f.now-60), dated("ahead", f.now+20*3600))
	f.expect("a ahead")
}

func TestTheArrivalClockIgnoresDates(t *testing.T) {
	for clock, first := range map[string]string{schema.ClockArrival: dated("a", 1), "": `{"id":"a","text":""}`} {
		f := newFeed(t, schema.Counting{Clock: clock, FirstWindow: hourWindow})
		f.send(first)
		f.now += 3599
		f.send(dated("b", 1))
		f.expect("a b")
		f.now++
		f.send(dated("c", 1))
		if tally := f.expect("b c"); tally.Clock != schema.ClockArrival || tally.Late != 0 {
			t.Errorf("the tally is %+v", tally)
		}
	}
}

func TestControlRecordsThatCannotBeFollowed(t *testing.T) {
	f := newFeed(t, schema.Counting{})
	if err := f.ApplyControl(1, []byte(`{"text":"sent to the wrong subject"}`)); err != nil || f.expect("").Rejected != 1 {
		t.Errorf("a stray message gave %v", err)
	}
	if err := f.ApplyControl(2, []byte(`{"version":3}`)); !errors.Is(err, columnar.ErrTooNew) || f.AsOf() != 1 {
		t.Errorf("a newer record gave %v, as of %d", err, f.AsOf())
	}
}

func TestAWindowKeepsWhatIsStoredBounded(t *testing.T) {
	const size = 200
	f := newFeed(t, schema.Counting{Dedupe: true, FirstWindow: schema.Window{Documents: size}})
	for i := range 30 * size {
		if f.send(dated(fmt.Sprint("new", i), 1), fmt.Sprintf(`{"id":"new%d","relabel":["x"]}`, i)); i%20 != 19 {
			continue
		}
		checkpoint := f.Seal()
		rows, termRows := 0, 0
		for _, segment := range checkpoint.Segments {
			rows += segment.Len() + segment.Removals()
		}
		for _, part := range checkpoint.TermParts {
			termRows += len(part.SummedIDs())
		}
		held := []int{rows, termRows, checkpoint.Tally.TermSlots, len(f.window.byWriting), len(f.fingerprints.live)}
		if slices.Max(held) > 5*size {
			t.Fatalf("after %d documents the rows, term rows, term ids, queue and fingerprints are %v", i+1, held)
		}
	}
}

func FuzzDecodeTakesOnlyWhatWasEncoded(f *testing.F) {
	source := newFeed(f, schema.Counting{Phrases: true})
	source.send(`{"id":"a","text":"oak elm oak","labels":["trees"]}`)
	checkpoint := source.Seal()
	segment, segmentErr := checkpoint.Segments[0].Encode()
	part, partErr := checkpoint.TermParts[0].Encode()
	if err := errors.Join(segmentErr, partErr); err != nil {
		f.Fatal(err)
	}
	for _, whole := range [][]byte{segment, part} {
		f.Add(whole)
		for at := 0; at < len(whole); at += 61 {
			f.Add(whole[:at])
			f.Add(slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := counts.DecodeSegment(data); (err == nil) != bytes.Equal(data, segment) {
			t.Errorf("as a segment, %d bytes gave %v", len(data), err)
		}
		if _, err := counts.DecodeTermPart(data); (err == nil) != bytes.Equal(data, part) {
			t.Errorf("as a term part, %d bytes gave %v", len(data), err)
		}
	})
}

func TestDuplicatesSeeStopWordsWhereTextIsKept(t *testing.T) {
	lines := []string{
		`{"id":"a","text":"My card is working"}`, `{"id":"b","text":"My card is not working"}`, `{"id":"c","title":"Not working:","text":"is my card?"}`,
		`{"id":"d","text":"to be"}`, `{"id":"e","text":"To be!"}`, `{"id":"f","text":"?"}`, `{"id":"g","text":"?"}`,
	}
	for keepsText, want := range map[bool]string{true: "a b d f g", false: "a d e f g"} {
		counting := schema.Counting{Dedupe: true, Phrases: true, KeepText: keepsText}
		f := newFeed(t, counting)
		analyzer, settingsErr := analysis.Settings(analysis.Options{})
		counter, err := batch.NewCounter(schema.Corpus{Analyzer: analyzer, Limits: document.DefaultLimits, Counting: counting})
		if err := errors.Join(settingsErr, err); err != nil {
			t.Fatal(err)
		}
		f.counter = counter
		f.send(lines...)
		f.send(`{"id":"a","relabel":["fine"]}`)
		f.expect(want)
		if f.Tables, err = Resume(f.Seal(), counting); err != nil {
			t.Fatal(err)
		}
		f.send(`{"id":"h","text":"my card is working"}`)
		f.expect(want)
		f.send(`{"id":"a","delete":true}`, `{"id":"i","text":"my card is working"}`)
		f.expect(want[len("a "):] + " i")
	}
}
