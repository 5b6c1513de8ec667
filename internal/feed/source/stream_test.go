package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fqstream/fqstream/internal/text/document"
)

func openStream(t *testing.T, input io.Reader, options Options) *Source {
	t.Helper()
	s, err := Open([]string{"-"}, input, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// idlePipe fails the test where a real pipe would make its reader wait.
type idlePipe struct{ t *testing.T }

func (p idlePipe) Read([]byte) (int, error) {
	p.t.Error("the reader waited for more input")
	return 0, io.EOF
}

func TestPipesYieldAtOnce(t *testing.T) {
	done := errors.New("done")
	for input, options := range map[string]Options{
		"{\"text\":\"oak\"}\n":        {},
		"{\"text\":\"oak\"}\r":        {},
		"[{\"text\":\"oak\"},":        {},
		"{\n  \"text\": \"oak\"\n}\n": {},
		"{\"note\":\"oak\"}\n":        {TextField: []string{"note"}},
		"[{\"text\":\"oak\"}":         {Format: "json"},
		"Title\nx;text\r\n1;oak\r":    {Format: "csv"},
		"x,text\n5\",\"oak\"\n":       {Format: "csv"},
		"oak\n":                       {Lines: true},
	} {
		err := openStream(t, io.MultiReader(strings.NewReader(input), idlePipe{t}), options).Each(document.DefaultLimits, func(record Record) error {
			if string(record.Data) != `{"text":"oak"}` {
				t.Errorf("%q gave %s", input, describe(record))
			}
			return done
		})
		if !errors.Is(err, done) {
			t.Errorf("%q gave error %v", input, err)
		}
	}
}

func TestPipesFailBeforeTheirFirstRecord(t *testing.T) {
	for _, c := range []struct {
		input   string
		options Options
		want    string
	}{
		{`{"text":"oak"}`, Options{TagField: []string{"area"}}, `standard input, line 1: the first record has no field "area"`},
		{`{"text":"oak"}`, Options{TextField: []string{"note"}}, "--text-field"},
		{"text,time\noak,soon\n", Options{Format: "csv"}, "--time-format"},
		{"note\noak\n", Options{Format: "csv"}, "--text-field"},
	} {
		got, err := readAll(openStream(t, strings.NewReader(c.input), c.options))
		expectError(t, err, c.want)
		expectRecords(t, got, nil)
	}
}

type repeated byte

func (b repeated) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = byte(b)
	}
	return len(into), nil
}

func TestHugeRecordsTakeLittleMemory(t *testing.T) {
	for format, around := range map[string][2]string{
		"csv":   {"text\n\"", "\"\nelm\n"},
		"json":  {`[{"text":"`, `"},{"text":"elm"}]`},
		"jsonl": {`{"text":"`, "\"}\n{\"text\":\"elm\"}"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		input := io.MultiReader(strings.NewReader(around[0]), io.LimitReader(repeated('a'), 32<<20), strings.NewReader(around[1]))
		got, err := readAll(openStream(t, input, Options{Format: format}))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || len(got) != 2 || !strings.HasSuffix(got[1], `{"text":"elm"}`) || used > 4<<20 {
			t.Errorf("%s: got %q and error %v, with %d bytes allocated", format, got, err, used)
		}
	}
}

// FuzzRead checks that a reader builds only lines of valid JSON, and that a table's
// rows do not depend on how its bytes arrive.
func FuzzRead(f *testing.F) {
	modes := []Options{
		{Format: "csv"}, {Format: "tsv", NoQuotes: true}, {Format: "json"}, {Lines: true},
		{TextField: []string{"a.b"}, MetaField: []string{"a"}, LabelSeparator: "|"},
	}
	for mode := range modes {
		for _, seed := range []string{
			"Title\r\nid;text;time\r\n1;\"a\n\"\"b\";14 Mar 2025 9:30 PM\n2\";b;\n",
			`[{"text":"a","labels":["b",1],"time":1741987800,"meta":{}},{"id":1,"delete":true}]`,
			`{"a":[{"b":"\ud83d"}],"label":"x|y"}`, "\xff\xfea\x00", zipped("text\noak"),
		} {
			f.Add(uint8(mode), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, mode uint8, input []byte) {
		options := modes[int(mode)%len(modes)]
		got, err := readAll(openStream(t, bytes.NewReader(input), options))
		for _, record := range got {
			if _, data, _ := strings.Cut(record, " "); data[0] != '!' && (strings.Contains(data, "\n") || !json.Valid([]byte(data))) {
				t.Errorf("built the line %q", data)
			}
		}
		if isTable(options.Format) && err == nil {
			slowly, _ := readAll(openStream(t, iotest.OneByteReader(bytes.NewReader(input)), options))
			expectRecords(t, slowly, got)
		}
	})
}
