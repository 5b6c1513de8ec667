package source

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// fileCase is a file and what reading it gives.
type fileCase struct {
	name, path, content string
	options             Options
	// want has "LINE DATA" for a document, and "LINE ! PART OF THE REASON" for a rejection.
	want []string
	// refused is part of the error from Open.
	refused string
	// warning is the start of the file's warnings, which it must otherwise lack.
	warning string
	roomy   bool
}

const testDocumentBytes = 200

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func zipped(text string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return buffer.String()
}

func describe(record Record) string {
	if record.Err != nil {
		return fmt.Sprintf("%d ! %v", record.Line, record.Err)
	}
	return fmt.Sprintf("%d %s", record.Line, record.Data)
}

func readAll(s *Source) (got []string, err error) {
	limits := document.DefaultLimits
	limits.DocumentBytes, limits.Depth = testDocumentBytes, 5
	return readWithin(s, limits)
}

func readWithin(s *Source, limits schema.Limits) (got []string, err error) {
	err = s.Each(limits, func(record Record) error {
		got = append(got, describe(record))
		return nil
	})
	return got, err
}

func expectRecords(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		line, reason, rejected := strings.Cut(want, " ! ")
		return got == want || rejected && strings.HasPrefix(got, line+" ! ") && strings.Contains(got, reason)
	}) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func mustOpen(t *testing.T, options Options, paths ...string) *Source {
	t.Helper()
	s, err := Open(paths, nil, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runCases(t *testing.T, cases []fileCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFile(t, c.path, c.content)
			if c.refused != "" {
				_, err := Open([]string{c.path}, nil, c.options)
				expectError(t, err, c.refused)
				return
			}
			s := mustOpen(t, c.options, c.path)
			read := readAll
			if c.roomy {
				read = func(s *Source) ([]string, error) { return readWithin(s, document.DefaultLimits) }
			}
			got, err := read(s)
			if err != nil {
				t.Fatal(err)
			}
			expectRecords(t, got, c.want)
			if warned := strings.Join(s.Layouts()[0].Warnings, "\n"); !strings.HasPrefix(warned, c.warning) || c.warning == "" && warned != "" {
				t.Errorf("got the warning %q, want %q", warned, c.warning)
			}
		})
	}
}

func TestTextFiles(t *testing.T) {
	runCases(t, []fileCase{
		{name: "whole", path: "a.md", content: "oak\r\nelm\r\n", want: []string{`1 {"id":"a.md","text":"oak\nelm"}`}},
		{name: "lines", path: "a.txt.gz", content: zipped("oak\n\nelm"), options: Options{Lines: true},
			want: []string{`1 {"id":"a.txt.gz:1","text":"oak"}`, `3 {"id":"a.txt.gz:3","text":"elm"}`}},
		{name: "too long", path: "a.txt", content: strings.Repeat("oak ", 100), want: []string{"1 ! give --lines"}},
		{name: "invalid UTF-8", path: "a.txt", content: "oak\ncaf\xe9", refused: `a.txt, line 2: the text is not valid UTF-8 at byte 0xe9 after "caf"`},
		{name: "wrong encoding", path: "a.txt", content: "a\x81", options: Options{Encoding: "shift_jis"}, refused: "not valid shift_jis"},
		{name: "binary", path: "a.bin", content: "a\x00b", refused: "a.bin: the file is binary"},
		{name: "workbook", path: "a.XLSX", content: "PK", refused: "no whole .xlsx workbook"},
		{name: "table as txt", path: "a.txt", content: "id\tText\n1\toak\n", refused: "give --format tsv"},
		{name: "rotated", path: "a.jsonl.1", content: `{"text":"oak"}`, refused: "give --format jsonl"},
		{name: "fields of text", path: "a.dat", content: "note\noak", options: Options{TextField: []string{"note"}}, refused: "give --format"},
		{name: "lines of a table", path: "a.csv", content: "text\noak", options: Options{Lines: true}, refused: "add --format text"},
	})
}

func TestFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, content := range map[string]string{
		"in/b/2.txt": "elm", "in/b/1.png": "\x89PNG\x00", "in/b/3.txt": "caf\xe9", "in/b/4.xlsx": "PK",
		"in/a/x.csv": "text,label\noak,own\n", "in/a/y.jsonl": `{"id":1,"delete":true}`, "in/.git/c": "no", "in/a/.d": "no",
		"in/data/jetstream/$G/streams/meta.inf": "no",
	} {
		writeFile(t, path, content)
	}
	if err := os.Symlink("..", "in/a/loop"); err != nil {
		t.Fatal(err)
	}
	s := mustOpen(t, Options{FolderLabels: true}, "in/")
	got, err := readAll(s)
	if err != nil || s.BytesRead() != s.Size() {
		t.Errorf("read %d of %d bytes, with error %v", s.BytesRead(), s.Size(), err)
	}
	expectRecords(t, got, []string{
		`2 {"text":"oak","labels":["a","own"]}`, `1 {"id":"1","delete":true}`,
		"1 ! binary", `1 {"id":"in/b/2.txt","text":"elm","labels":["b"]}`, "1 ! --encoding", "1 ! workbook",
	})
}

func TestLayoutsAndPreview(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.csv.gz", zipped("Report\nID;Text;Owner\n1;oak;Ann\n2;elm;Bo\n"))
	writeFile(t, "b.jsonl", `{"text":"fir","Owner":"A"}`+"\n"+`{"text":"ash","tags":[]}`)
	s := mustOpen(t, Options{}, "a.csv.gz", "b.jsonl")
	var got []string
	if err := s.Preview(document.DefaultLimits, 1, func(record Record) error {
		got = append(got, describe(record))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	for _, layout := range s.Layouts() {
		got = append(got, layout.Describe()...)
	}
	expectRecords(t, got, []string{
		`3 {"id":"1","text":"oak"}`, `1 {"text":"fir","Owner":"A"}`,
		`a.csv.gz: csv, gzipped, separated by ";", header on line 2`, `  id      from "ID"`, `  text    from "Text"`, `  unused: "Owner"`,
		"b.jsonl: jsonl", `  text    from "text"`, `  tags    from "tags"`, `  unused: "Owner"`,
	})
}

func TestValidate(t *testing.T) {
	for want, options := range map[string]Options{
		`unknown --format "pdf"`:   {Format: "pdf"},
		"--lines reads plain text": {Format: "csv", Lines: true},
		"are for tables":           {Format: "json", Delimiter: ";"},
		"text has no fields":       {Format: "text", IDField: "key"},
		`--delimiter "ab"`:         {Delimiter: "ab"},
		"unknown --encoding":       {Encoding: "runes"},
		"unknown --timezone":       {Timezone: "Mars/Olympus"},
		"use strftime":             {TimeFormat: "dd/mm/yyyy"},
		"a day but no month":       {TimeFormat: "%d/%M/%Y"},
		"the month twice":          {TimeFormat: "%d/%m/%Y %H:%m"},
		"no %p":                    {TimeFormat: "%F %I:%M"},
		"--text-field is empty":    {TextField: []string{" "}},
		`names "A" twice`:          {TextField: []string{"a", "A"}},
		"leaves no text":           {IgnoreField: []string{"text"}},
	} {
		expectError(t, options.Validate(), want)
	}
}
