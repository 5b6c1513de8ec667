package source

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// The formats that [Options.Format] and [Layout.Format] can name.
const (
	FormatJSONLines = "jsonl"
	FormatJSON      = "json"
	FormatCSV       = "csv"
	FormatTSV       = "tsv"
	FormatText      = "text"
	FormatNews      = "rss"
	FormatMail      = "mail"
	FormatWorkbook  = "xlsx"
	FormatParquet   = "parquet"
)

// format is a reader of records. It hands rows to a [table], or objects to an [objectMapper], and they do the rest.
type format struct {
	name string
	// extensions choose the format, and --format takes them too.
	extensions []string
	// A format reads either a stream of text, or a file in which it can seek.
	readText func(*reading, *bufio.Reader) error
	readFile func(*reading) error
}

var formats = []format{
	{name: FormatJSONLines, extensions: []string{"jsonl", "ndjson", "jsonlines"}, readText: (*reading).readJSONLines},
	{name: FormatJSON, extensions: []string{"json"}, readText: (*reading).readJSON},
	{name: FormatCSV, extensions: []string{"csv"}, readText: (*reading).readCSV},
	{name: FormatTSV, extensions: []string{"tsv", "tab"}, readText: (*reading).readCSV},
	{name: FormatText, extensions: []string{"text", "txt"}, readText: (*reading).readText},
	{name: FormatNews, extensions: []string{"rss", "atom", "xml"}, readText: (*reading).readNews},
	{name: FormatMail, extensions: []string{"mbox", "eml"}, readText: (*reading).readMail},
	{name: FormatWorkbook, extensions: []string{"xlsx", "xlsm"}, readFile: (*reading).readWorkbook},
	{name: FormatParquet, extensions: []string{"parquet"}, readFile: (*reading).readParquet},
}

// findFormat returns the format with a name or an extension, or the zero one.
func findFormat(name string) format {
	if at := slices.IndexFunc(formats, func(f format) bool { return f.name == name || slices.Contains(f.extensions, name) }); at >= 0 {
		return formats[at]
	}
	return format{}
}

func formatNames() string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

func isTable(format string) bool { return format == FormatCSV || format == FormatTSV }

// extension returns a path's extension in lower case, without the dot or a final .gz.
func extension(path string) string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")), ".")
}

func (s *settings) formatOf(f *file) string {
	byExtension := findFormat(extension(f.path)).name
	switch {
	case s.Format != "":
		return s.Format
	case s.Lines && (byExtension == "" || byExtension == FormatNews || byExtension == FormatMail):
		return FormatText
	case byExtension != "":
		return byExtension
	case s.delimiter != 0 && !f.inFolder:
		return FormatCSV
	case f.stream:
		return FormatJSONLines
	}
	return FormatText
}

// unsupported returns what to do with a file of a well-known kind that no reader takes.
func unsupported(path string) error {
	switch kind := extension(path); kind {
	case "xlsb", "xls", "ods", "numbers":
		return fmt.Errorf("a .%s workbook cannot be read: save it as .xlsx, or the sheet as CSV UTF-8", kind)
	case "pdf", "doc", "docx", "odt", "rtf", "pptx":
		return fmt.Errorf("a .%s document cannot be read: save it as plain text", kind)
	case "zip", "tar", "tgz", "7z", "bz2", "xz", "zst":
		return fmt.Errorf("a .%s archive cannot be read: unpack it first", kind)
	case "arrow", "feather", "sqlite":
		return fmt.Errorf("a .%s table cannot be read: export it as Parquet, CSV or JSON Lines", kind)
	}
	return nil
}
