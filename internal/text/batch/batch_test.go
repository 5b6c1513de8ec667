package batch

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

func count(t testing.TB, options analysis.Options, messages ...string) *Batch {
	t.Helper()
	analyzer, err := analysis.Settings(options)
	if err != nil {
		t.Fatal(err)
	}
	counter, err := NewCounter(schema.Corpus{Incarnation: "inc", Analyzer: analyzer, Limits: document.DefaultLimits, Counting: schema.Counting{Phrases: true}})
	if err != nil {
		t.Fatal(err)
	}
	var raws []Raw
	for i, message := range messages {
		raws = append(raws, Raw{Seq: uint64(i + 1), Arrival: time.Unix(1e9, 0), Data: []byte(message)})
	}
	return counter.Count(raws...)
}

func encode(t testing.TB, b *Batch) []byte {
	t.Helper()
	data, err := b.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func counts(b *Batch, line Line) map[string]uint32 {
	words := map[string]uint32{}
	for _, p := range bag.Unpack(nil, line.Postings) {
		words[b.Terms[p.Term].Term] = p.Count
	}
	return words
}

const sample = `{"id":"a","title":"Pumps","text":"The pumps leak; a pump leaked.","labels":["x"],"meta":{"k":1}}

not json
{"text":"valve leak"}
{"id":"a","delete":true}`

func TestCountByHand(t *testing.T) {
	b, err := Decode(encode(t, count(t, analysis.Options{}, sample, "{\n  \"text\": \"indented\"\n}")))
	if err != nil {
		t.Fatal(err)
	}
	first := b.Messages[0]
	if got := counts(b, first.Lines[0]); !maps.Equal(got, map[string]uint32{"pump": 3, "leak": 2}) {
		t.Errorf("the first document has %v", got)
	}
	if got := counts(b, first.Lines[1]); first.Lines[1].ID != "inc-1-4" || !maps.Equal(got, map[string]uint32{"valv": 1, "leak": 1}) {
		t.Errorf("the second document is %q, with %v", first.Lines[1].ID, got)
	}
	if first.Lines[2].Op != document.Delete || first.Rejected != 1 || first.Rejections[0].Line != 3 || first.Rejections[0].Excerpt != "not json" {
		t.Errorf("the message is %+v", first)
	}
	if want := (Term{Term: "leak", Votes: 2}); b.Terms[1] != want || b.Terms[2].Display != "valve" {
		t.Errorf("the terms are %+v", b.Terms)
	}
	if second := b.Messages[1]; len(second.Lines) != 1 || second.Rejected != 0 {
		t.Errorf("an indented object gave %+v", second)
	}
}

func TestPreview(t *testing.T) {
	for text, want := range map[string]string{
		`  two\n\n lines `: "two lines",
		`a\t\r\n\fb` + strings.Repeat(" ", 200) + "c": "a b c",
		strings.Repeat("x", 120):                      strings.Repeat("x", 120),
		strings.Repeat("x", 121):                      strings.Repeat("x", 120) + "…",
		`<p>1 &lt;b&gt; <i>2</i></p>`:                 "1 <b> 2",
		strings.Repeat("word ", 40):                   strings.Repeat("word ", 23) + "word…",
		"x" + strings.Repeat("語", 50):                 "x" + strings.Repeat("語", 39) + "…",
	} {
		if got := count(t, analysis.Options{StripHTML: true}, `{"text":"`+text+`"}`).Messages[0].Lines[0].Preview; got != want {
			t.Errorf("%q is previewed as %q, want %q", text, got, want)
		}
	}
}

func TestDecodeRefusesPostingsThatWouldCorruptTheCounts(t *testing.T) {
	for name, postings := range map[string][]bag.Posting{"unknown term": {{Term: 1, Count: 1}}, "term twice": {{Count: 1}, {Count: 2}}, "zero count": {{}}} {
		packed := bag.Pack(nil, postings)
		if name == "zero count" {
			packed = append(packed, 0)
		}
		b := &Batch{Terms: []Term{{Term: "a"}}, Messages: []Message{{Seq: 1, Lines: []Line{{ID: "a", Postings: packed}}}}}
		if _, err := Decode(encode(t, b)); !errors.Is(err, columnar.ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Whatever a producer sends, its batch arrives as it was counted.
func FuzzBatchComesBack(f *testing.F) {
	f.Add(sample)
	f.Add("\xff\n{}\n" + `{"id":7,"relabel":[]}`)
	f.Fuzz(func(t *testing.T, message string) {
		sent := count(t, analysis.Options{}, message)
		got, err := Decode(encode(t, sent))
		if err != nil || fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", sent) {
			t.Errorf("sent %+v\ngot %+v, %v", sent, got, err)
		}
	})
}

func FuzzDecodeTakesOnlyWhatWasEncoded(f *testing.F) {
	whole := encode(f, count(f, analysis.Options{}, sample))
	f.Add(whole)
	f.Add([]byte(`{"text":"hi"}`))
	for at := 0; at < len(whole); at += 97 {
		f.Add(whole[:at])
		f.Add(append(append(whole[:at:at], ^whole[at]), whole[at+1:]...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Decode(data); (err == nil) != reflect.DeepEqual(data, whole) {
			t.Errorf("%d bytes of %d gave %v", len(data), len(whole), err)
		}
	})
}
