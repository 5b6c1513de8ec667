package render

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/schema"
)

// written returns what write puts on a page of this width, where 0 is a pipe.
func written(t *testing.T, width int, write func(*Page)) string {
	t.Helper()
	var out strings.Builder
	page := NewPage(&out)
	page.width = width
	write(page)
	if err := page.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const (
	controls = "\x1b\a\r\t\x00\x7f\u009b\u202e\u2028"
	commands = "a\x1b]0;title\a\r\t\x00\x7f\u009b2J\u202e\u2028z"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"plain 日本語 é 👩\u200d💻": "plain 日本語 é 👩\u200d💻",
		"two\nlines":           `two\nlines`,
		"cut \x9b\xff":         "cut \ufffd\ufffd",
		commands:               `a\x1b]0;title\a\r\t\x00\x7f\u009b2J\u202e\u2028z`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoWriterPassesAControlCharacter(t *testing.T) {
	terms := []schema.Term{{Term: commands, Display: commands, Score: 1}}
	for name, write := range map[string]func(*Page){
		"line":    func(p *Page) { p.Line("%s", commands) },
		"heading": func(p *Page) { p.Heading(commands) },
		"pairs":   func(p *Page) { p.Pairs([][2]string{{commands, commands}}) },
		"json":    func(p *Page) { JSON(p, terms) },
		"terms":   func(p *Page) { p.Terms(&schema.Terms{Terms: terms}, "documents") },
		"documents": func(p *Page) {
			p.Documents(&schema.Documents{Documents: []schema.DocumentScore{{ID: commands, Preview: commands}}})
		},
		"rejection": func(p *Page) { p.Rejection(schema.Rejection{File: commands, Reason: commands, Excerpt: commands}) },
		"a note":    func(p *Page) { NewStatus(p.out).Note("%s", commands) },
	} {
		if got := written(t, 0, write); strings.ContainsAny(got, controls) || !strings.Contains(got, "title") {
			t.Errorf("%s wrote %q", name, got)
		}
	}
}

func TestEscapedJSONKeepsItsValue(t *testing.T) {
	var got string
	if err := json.Unmarshal([]byte(written(t, 0, func(p *Page) { JSON(p, commands) })), &got); err != nil || got != commands {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTablesAlignByCellsNotBytes(t *testing.T) {
	long := strings.Repeat("x", 60)
	got := written(t, 0, func(p *Page) {
		p.Table([]Column{Text("term"), Number("n")}, [][]string{{"日本語", "1"}, {"cafe\u0301", "22"}, {"a\tb", "333"}, {long, "4"}})
	})
	want := "term      n\n" +
		"日本語    1\n" +
		"cafe\u0301     22\n" +
		`a\tb    333` + "\n" +
		long + "    4\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestOnlyATerminalCutsTheLastColumn(t *testing.T) {
	preview := strings.Repeat("語", 30)
	table := func(p *Page) { p.Table([]Column{Text(""), Text("")}, [][]string{{"id1", preview}}) }
	if got, want := written(t, 0, table), "id1  "+preview+"\n"; got != want {
		t.Errorf("a pipe gets %q, want %q", got, want)
	}
	if got, want := written(t, 30, table), "id1  "+strings.Repeat("語", 12)+"…\n"; got != want {
		t.Errorf("30 columns get %q, want %q", got, want)
	}
}

func TestNumbers(t *testing.T) {
	same := func(x float64) float64 { return x }
	for _, tc := range [][2]string{
		{Counted(1, "category"), "1 category"},
		{Counted(12345, "category"), "12,345 categories"},
		{Scale([]float64{0.001, -0.0234567}, same)(0.001), "0.00100"},
		{Scale([]float64{98765.4}, same)(98765.4), "98765"},
		{Scale(nil, same)(0), "0.000"},
		{Bar(0.5, 3), "█▌"},
		{Bar(7, 2), "██"},
		{Bar(math.NaN(), 2) + Bar(-1, 2), ""},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %q, want %q", tc[0], tc[1])
		}
	}
}

func TestFlushReportsAClosedPipe(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	page := NewPage(writer)
	page.Line("lost")
	if err := page.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestANegativeScoreHasNoBar(t *testing.T) {
	for _, scores := range [][2]float64{{1, -1}, {0, -1}, {-1, -2}} {
		terms := &schema.Terms{Terms: []schema.Term{{Score: scores[0]}, {Score: scores[1]}}}
		got := written(t, 0, func(p *Page) { p.Terms(terms, "documents") })
		if want := barWidth * int(max(scores[0], 0)); strings.Count(got, "█") != want {
			t.Errorf("%v should fill %d cells:\n%s", scores, want, got)
		}
	}
}
