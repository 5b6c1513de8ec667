package export_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/fqstream/fqstream/internal/cli/export"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

var formats = []export.Format{export.Arrow, export.CSV, export.JSONL}

// row has each cell as text: a string as it is, null as nothing, and anything else as JSON.
type row map[string]string

func write(t *testing.T, table export.Table, format export.Format) []byte {
	var file bytes.Buffer
	_, err := table.Write(t.Context(), &file, format)
	testbed.Must(t, err)
	return file.Bytes()
}

func readBack(t *testing.T, table export.Table, format export.Format) (rows []row) {
	data := write(t, table, format)
	switch format {
	case export.CSV:
		records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		testbed.Must(t, err)
		for _, record := range records[1:] {
			r := row{}
			for i, name := range records[0] {
				r[name] = record[i]
			}
			rows = append(rows, r)
		}
	case export.Arrow:
		file, err := ipc.NewFileReader(bytes.NewReader(data))
		testbed.Must(t, err)
		for i := range file.NumRecords() {
			batch, err := file.Record(i)
			testbed.Must(t, err)
			text, err := batch.MarshalJSON()
			testbed.Must(t, err)
			rows = append(rows, fromJSON(t, text)...)
		}
	default:
		rows = fromJSON(t, []byte("["+strings.ReplaceAll(strings.TrimSuffix(string(data), "\n"), "\n", ",")+"]"))
	}
	return rows
}

func fromJSON(t *testing.T, array []byte) (rows []row) {
	var objects []map[string]json.RawMessage
	testbed.Must(t, json.Unmarshal(array, &objects))
	for _, object := range objects {
		r := row{}
		for name, value := range object {
			var text string
			if json.Unmarshal(value, &text) != nil {
				text = string(value)
			}
			r[name] = text
		}
		rows = append(rows, r)
	}
	return rows
}

func snapshotOf(t *testing.T, lines []byte) *counts.Snapshot {
	return testbed.Counts(t, testbed.Settings(t, "c"), lines)
}

func TestEachFormatReadsBackAsARecount(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	edits := make([]testbed.Edit, 9000) // Enough counts for more than one batch.
	for i := range edits {
		edits[i] = testbed.RandomEdit(random, 9000)
	}
	wantCounts, wantDocuments, wantTerms := map[string]string{}, map[string]string{}, map[string]string{}
	frequency, spread := map[string]uint64{}, map[string]int{}
	for id, document := range testbed.Recount([][]testbed.Edit{edits}).Documents {
		tokens := uint64(0)
		for word, count := range document.Words {
			tokens, frequency[word], spread[word] = tokens+count, frequency[word]+count, spread[word]+1
			wantCounts[id+" "+word], wantTerms[word] = fmt.Sprint(count), fmt.Sprint(frequency[word], spread[word])
		}
		labels, _ := json.Marshal(append([]string{}, document.Labels...))
		wantDocuments[id] = fmt.Sprint(tokens, " ", string(labels))
	}
	snapshot := snapshotOf(t, testbed.Lines(edits))
	for _, format := range formats {
		compare := func(name string, table export.Table, want map[string]string, entry func(row) (key, value string)) {
			rows, got := readBack(t, table, format), map[string]string{}
			for _, r := range rows {
				key, value := entry(r)
				got[key] = value
			}
			if len(rows) != len(want) || !maps.Equal(got, want) {
				t.Errorf("%s as %s: its %d rows differ from the recount's %d", name, format, len(rows), len(want))
			}
		}
		var header schema.Header
		compare("counts", export.Counts(header, snapshot), wantCounts, func(r row) (string, string) { return r["id"] + " " + r["term"], r["count"] })
		compare("terms", export.Terms(header, snapshot), wantTerms, func(r row) (string, string) { return r["term"], r["frequency"] + " " + r["documents"] })
		compare("documents", export.Documents(header, snapshot, firstText), wantDocuments, func(r row) (string, string) { return r["id"], r["tokens"] + " " + r["labels"] })
	}
}

// firstText stands for a store that has the text of the first document alone.
func firstText(ref counts.Ref) (counts.Text, bool, error) {
	return counts.Text{Title: []byte("=1"), Body: []byte("a\x1b\n")}, ref.Written() == 0, nil
}

func TestATextThatCannotBeReadFailsTheExport(t *testing.T) {
	table := export.Documents(schema.Header{}, snapshotOf(t, []byte(`{"text":"oak"}`)), func(counts.Ref) (counts.Text, bool, error) {
		return counts.Text{}, false, io.ErrUnexpectedEOF
	})
	if _, err := table.Write(t.Context(), io.Discard, export.JSONL); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestADocumentAsText(t *testing.T) {
	table := export.Documents(schema.Header{}, snapshotOf(t,
		[]byte(`{"id":"a,\"b\"\nc","text":"né 日本","time":"2020-01-02T03:04:05.5+01:00","labels":["x"],"meta":{"n":1.0}}`+"\n"+`{"id":7,"text":""}`)), firstText)
	for format, want := range map[export.Format]string{
		export.JSONL: `{"id":"a,\"b\"\nc","time":"2020-01-02T02:04:05.5Z","labels":["x"],"tags":[],"tokens":2,"preview":"né 日本","meta":{"n":1.0},"title":"=1","text":"a\u001b\n"}` + "\n" +
			`{"id":"7","time":"2020-01-02T02:04:05.5Z","labels":[],"tags":[],"tokens":0,"preview":"","meta":null,"title":null,"text":null}` + "\n",
		export.CSV: "id,time,labels,tags,tokens,preview,meta,title,text\r\n" +
			`"a,""b""` + "\n" + `c","2020-01-02T02:04:05.5Z","[""x""]","[]",2,"né 日本","{""n"":1.0}","'=1","a` + "\x1b\n\"\r\n" +
			`"7","2020-01-02T02:04:05.5Z","[]","[]",0,"",,,` + "\r\n",
	} {
		if got := string(write(t, table, format)); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestOnlyCSVDefusesFormulasAndNeverNumbers(t *testing.T) {
	for id, isFormula := range map[string]bool{
		"=1+1": true, "+1": true, "-1": true, "@SUM(A1)": true, "\tx": true, "\rx": true, " \n=1": true, "＝1": true, "a=1": false, "'a": false, "": false,
	} {
		table := export.Vectors(&schema.Vectors{Topics: []uint32{4, 2}, Vectors: []schema.Vector{{ID: id, Values: []float32{-0.1, 3}}}})
		for _, format := range formats {
			want := row{"id": id, "topic_4": "-0.1", "topic_2": "3"}
			if isFormula && format == export.CSV {
				want["id"] = "'" + id
			}
			if got := readBack(t, table, format); !reflect.DeepEqual(got, []row{want}) {
				t.Errorf("%s: got %q, want %q", format, got, want)
			}
		}
	}
}

func TestAnEmptyTableKeepsItsColumnsAndItsPosition(t *testing.T) {
	table := export.Counts(schema.Header{AsOf: 42}, snapshotOf(t, nil))
	file, err := ipc.NewFileReader(bytes.NewReader(write(t, table, export.Arrow)))
	testbed.Must(t, err)
	if asOf, _ := file.Schema().Metadata().GetValue("as_of"); asOf != "42" || file.Schema().NumFields() != 3 || file.NumRecords() != 0 {
		t.Errorf("got %v", file.Schema())
	}
	if got := string(write(t, table, export.CSV)); got != "id,term,count\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnArrowFileCanBeReadAsAStream(t *testing.T) {
	for want, lines := range []string{"", `{"text":"oak"}`} {
		file := write(t, export.Terms(schema.Header{}, snapshotOf(t, []byte(lines))), export.Arrow)
		stream, err := ipc.NewReader(bytes.NewReader(file[8:])) // After the magic number.
		testbed.Must(t, err)
		footer := len(file) - 10 - int(binary.LittleEndian.Uint32(file[len(file)-10:]))
		if end := string(file[footer-8 : footer]); end != "\xff\xff\xff\xff\x00\x00\x00\x00" {
			t.Fatalf("the footer follows %q", end)
		}
		rows := 0
		for stream.Next() {
			rows += int(stream.Record().NumRows())
		}
		if rows != want || stream.Err() != nil {
			t.Errorf("got %d rows of %d, and %v", rows, want, stream.Err())
		}
	}
}

func TestJSONLinesHaveNoControlCharactersAndKeepTheirValues(t *testing.T) {
	const id = "a\u009b2J\x7f\u202e"
	table := export.Documents(schema.Header{}, snapshotOf(t, []byte(`{"id":"`+id+`","text":"x","meta":[`+"\t\r"+`"`+id+`"]}`)), firstText)
	if line := string(write(t, table, export.JSONL)); strings.ContainsAny(line, "\u009b\x7f\u202e\t\r") {
		t.Errorf("got %q", line)
	}
	var meta []string
	got := readBack(t, table, export.JSONL)[0]
	if testbed.Must(t, json.Unmarshal([]byte(got["meta"]), &meta)); got["id"] != id || meta[0] != id {
		t.Errorf("got %q", got)
	}
}
