package source

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/xuri/excelize/v2"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func workbook(t *testing.T) string {
	f := excelize.NewFile()
	style := func(cell string, s excelize.Style) error {
		id, err := f.NewStyle(&s)
		must(t, err)
		return f.SetCellStyle("Sheet1", cell, cell, id)
	}
	_, err := f.NewSheet("More")
	must(t, err,
		f.SetSheetRow("Sheet1", "A1", &[]any{"March"}),
		f.SetSheetRow("Sheet1", "A3", &[]any{"ID", "Text", "Time", "Label"}),
		f.SetSheetRow("Sheet1", "A4", &[]any{7, "oak", 45720.5, true}), // Noon on 4 March 2025.
		f.SetSheetRow("Sheet1", "A5", &[]any{123456789012345, "elm", 45721}),
		f.SetSheetRow("Sheet1", "A7", &[]any{int64(1234567890123456789), "fir"}),
		f.SetCellValue("Sheet1", "G9", "a note beside the table"),
		style("A4", excelize.Style{CustomNumFmt: new("000")}), style("C4", excelize.Style{NumFmt: 14}),
		style("A5", excelize.Style{Font: &excelize.Font{Bold: true}}), style("C5", excelize.Style{CustomNumFmt: new("[$-809]dd/mm/yy")}),
		f.SetSheetRow("More", "A1", &[]any{"A", "ash"}))
	saved, err := f.WriteToBuffer()
	must(t, err)
	return saved.String()
}

// rezipped returns an archive in which change writes the first sheet.
func rezipped(t *testing.T, archive string, change func(w *zip.Writer, name string, sheet []byte)) string {
	parts, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	must(t, err)
	var saved bytes.Buffer
	w := zip.NewWriter(&saved)
	for _, part := range parts.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			must(t, w.Copy(part))
			continue
		}
		content, err := part.Open()
		must(t, err)
		sheet, err := io.ReadAll(content)
		must(t, err)
		change(w, part.Name, sheet)
	}
	must(t, w.Close())
	return saved.String()
}

func TestWorkbooks(t *testing.T) {
	book := workbook(t)
	cut := rezipped(t, book, func(w *zip.Writer, name string, sheet []byte) {
		part, _ := w.Create(name)
		_, _ = part.Write(sheet[:bytes.LastIndex(sheet, []byte("<row"))])
	})
	huge := rezipped(t, book, func(w *zip.Writer, name string, _ []byte) {
		_, _ = w.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 2 << 30})
	})
	wordy := rezipped(t, book, func(w *zip.Writer, _ string, _ []byte) {
		part, _ := w.Create("xl/sharedstrings.xml")
		_, _ = io.WriteString(part, `<sst uniqueCount="5000000"></sst>`)
	})
	roomy(t, []fileCase{
		{name: "too many texts", path: "a.xlsx", content: wordy, refused: "limit of 4,000,000 different texts"},
		{name: "first sheet", path: "a.xlsx", content: book, warning: `a.xlsx: only the sheet "Sheet1" is read; --sheet chooses one of "More"`, want: []string{
			`4 {"id":"007","text":"oak","labels":["TRUE"],"time":"2025-03-04T12:00:00Z"}`,
			`5 {"id":"123456789012345","text":"elm","time":"2025-03-05T00:00:00Z"}`, `7 {"id":"1234567890123456789","text":"fir"}`,
		}},
		{name: "chosen sheet", path: "a.xlsx", content: book, options: Options{Sheet: "more", NoHeader: true, TextField: []string{"2"}}, want: []string{`1 {"text":"ash"}`}},
		{name: "no such sheet", path: "a.xlsx", content: book, options: Options{Sheet: "Less"}, refused: `the sheets are "Sheet1", "More"`},
		{name: "no such column", path: "a.xlsx", content: book, options: Options{TextField: []string{"note"}}, refused: `has "ID", "Text", "Time", "Label"`},
		{name: "a sheet that is cut off", path: "a.xlsx", content: cut, refused: "sheet1.xml\" cannot be read"},
		{name: "too large", path: "a.xlsx", content: huge, refused: "expands past the limit of 1.0 GiB"},
		{name: "gzipped", path: "a.xlsx.gz", content: zipped(book), refused: "unpack it first"},
	})
}

type ticket struct {
	ID   int64 `parquet:"id"`
	Post struct {
		Body *string `parquet:"body,optional"`
	} `parquet:"post"`
	Title  string    `parquet:"title,dict"`
	Labels []string  `parquet:"labels,list"`
	Time   time.Time `parquet:"time,timestamp(microsecond)"`
	Day    int32     `parquet:"day,date"`
	Price  int64     `parquet:"price,decimal(2:10)"`
	Score  float64   `parquet:"score"`
	Image  []byte    `parquet:"image"`
}

func parquetFile[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	var saved bytes.Buffer
	must(t, parquet.Write(&saved, rows, options...))
	return saved.String()
}

func TestParquet(t *testing.T) {
	at := time.Date(2025, 3, 14, 21, 30, 0, 0, time.UTC)
	rows := []ticket{
		{ID: 1<<62 + 1, Labels: []string{"a", "b"}, Time: at, Day: 31, Price: -1250, Score: 0.5, Image: []byte{0xff}},
		{ID: 2, Title: "elm", Time: at, Score: math.NaN()},
		{ID: 3, Title: "fir", Labels: []string{"c"}, Time: at},
	}
	rows[0].Post.Body = new("oak")
	options := Options{TextField: []string{"post.body"}, MetaField: []string{"day", "price", "score"}}
	want := []string{
		`1 {"id":"4611686018427387905","text":"oak","labels":["a","b"],"time":"2025-03-14T21:30:00Z","meta":{"day":"1970-02-01","price":"-12.50","score":0.5}}`,
		`2 {"id":"2","title":"elm","text":"","time":"2025-03-14T21:30:00Z","meta":{"day":"1970-01-01","price":"0.00","score":null}}`,
		`3 {"id":"3","title":"fir","text":"","labels":["c"],"time":"2025-03-14T21:30:00Z","meta":{"day":"1970-01-01","price":"0.00","score":0}}`,
	}
	var cases []fileCase
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			content := parquetFile(t, rows, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.MaxRowsPerRowGroup(2))
			cases = append(cases, fileCase{name: codec.String(), path: "a.parquet", content: content, options: options, want: want})
		}
	}
	type note struct {
		Text string `parquet:"text,plain"`
	}
	plain := parquetFile(t, []note{{"oak"}}, parquet.DataPageVersion(1))
	// The first page's header has its type, and then its size, 7, as a zigzag number.
	const header = "PAR1\x15\x00\x15\x0e"
	roomy(t, append(cases,
		fileCase{name: "no text", path: "a.parquet", content: parquetFile(t, []struct{ Note string }{{"oak"}}), refused: `the fields are "Note"`},
		fileCase{name: "cut off", path: "a.parquet", content: plain[:len(plain)-1], refused: "no whole Parquet file"},
		fileCase{name: "a page too large", path: "a.parquet", content: strings.Replace(plain, header, "PAR1\x15\x00\x15\xfe\xff\xff\xff\x07", 1), refused: "expands past the limit"},
		// After its number of values, 1, comes its encoding.
		fileCase{name: "an unknown encoding", path: "a.parquet", content: strings.Replace(plain, "\x1c\x15\x02\x15\x00", "\x1c\x15\x02\x15\x40", 1), refused: `column "text" cannot be read`},
	))
}
