package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/fqstream/fqstream/internal/text/document"
)

// Options says how to read files. The zero value reads each by its extension.
type Options struct {
	Format       string `group:"files" placeholder:"FORMAT" help:"Read every file as jsonl, json, csv, tsv, text, rss, mail, xlsx or parquet. By default the extension decides, and a pipe is jsonl."`
	Lines        bool   `group:"files" help:"Take each line of a text file or pipe as a document."`
	FolderLabels bool   `group:"files" help:"Label each document with the name of its file's folder."`

	IDField     string   `group:"files" placeholder:"NAME" name:"id-field" help:"Column or field (a.b if nested) of the id. Default: id."`
	TextField   []string `group:"files" placeholder:"NAME" sep:"none" help:"Column or field of the text; repeat to join several. Default: text."`
	TitleField  string   `group:"files" placeholder:"NAME" help:"Column or field of the title. Default: title."`
	LabelField  []string `group:"files" placeholder:"NAME" sep:"none" help:"Column or field of labels; repeatable. Default: label and labels."`
	TagField    []string `group:"files" placeholder:"NAME" sep:"none" help:"Column or field of tags; repeatable. Default: tag and tags."`
	TimeField   string   `group:"files" placeholder:"NAME" help:"Column or field of the time. Default: time."`
	MetaField   []string `group:"files" placeholder:"NAME" sep:"none" help:"Column or field to keep in meta, which comes back with hits; repeatable."`
	IgnoreField []string `group:"files" placeholder:"NAME" sep:"none" help:"Leave out a column or field that is read by default, such as time; repeatable."`

	LabelSeparator string `group:"files" placeholder:"TEXT" help:"Split a cell of labels or tags at this text, such as '|'."`
	Delimiter      string `group:"files" placeholder:"CHAR" help:"Separator of a table's cells: one character, or tab. By default the header shows it."`
	Sheet          string `group:"files" placeholder:"NAME" help:"Sheet of a workbook. Default: the first."`
	NoHeader       bool   `group:"files" help:"Read a table that has no header. Its columns are named 1, 2 and so on."`
	NoQuotes       bool   `group:"files" help:"Take quotation marks in a table as ordinary text."`
	Timezone       string `group:"files" placeholder:"ZONE" help:"Zone of times that name none, such as Europe/Paris or +02:00. Default: UTC."`
	TimeFormat     string `group:"files" placeholder:"FORMAT" help:"How times are written, in strftime form (%d/%m/%Y), or excel for a spreadsheet's day numbers."`
	Encoding       string `group:"files" placeholder:"NAME" help:"Encoding of files with no byte-order mark, such as windows-1252. Default: utf-8."`
}

// Validate reports wrong usage. It reads no file.
func (o Options) Validate() error {
	_, err := o.resolve()
	return err
}

// settings are valid options in the form that the readers use.
type settings struct {
	Options
	bindings  []binding
	delimiter rune              // 0 if the header decides
	charset   encoding.Encoding // nil for UTF-8
	times     document.TimeReader
}

func (o Options) resolve() (*settings, error) {
	s := &settings{Options: o}
	s.Format = findFormat(strings.ToLower(o.Format)).name
	switch {
	case o.Format != "" && s.Format == "":
		return nil, fmt.Errorf("unknown --format %q: use one of %s", o.Format, formatNames())
	case o.Lines && s.Format != "" && s.Format != FormatText:
		return nil, fmt.Errorf("--lines reads plain text, not --format %s: leave one out", s.Format)
	case (o.Delimiter != "" || o.NoQuotes) && s.Format != "" && !isTable(s.Format):
		return nil, fmt.Errorf("--delimiter and --no-quotes are for tables, not --format %s: leave them out", s.Format)
	case s.Format == FormatText && o.mapsFields():
		return nil, errors.New("--format text has no fields: leave out the flags for fields, labels and times")
	}
	var err error
	if s.bindings, err = o.bind(); err != nil {
		return nil, err
	}
	if s.delimiter, err = parseDelimiter(o.Delimiter); err != nil {
		return nil, err
	}
	if s.charset, err = findCharset(o.Encoding); err != nil {
		return nil, err
	}
	if s.times, err = document.NewTimeReader(o.TimeFormat, o.Timezone); err != nil {
		return nil, err
	}
	return s, nil
}

// namesFields reports whether a flag names a column or field to read.
func (o Options) namesFields() bool {
	return o.IDField+o.TitleField+o.TimeField != "" ||
		len(o.TextField)+len(o.LabelField)+len(o.TagField)+len(o.MetaField) > 0
}

// mapsFields reports whether a flag changes what a record's fields mean.
func (o Options) mapsFields() bool {
	return o.namesFields() || len(o.IgnoreField) > 0 || o.LabelSeparator+o.Timezone+o.TimeFormat != ""
}

func parseDelimiter(text string) (rune, error) {
	if text == "" {
		return 0, nil
	}
	if slices.Contains([]string{"tab", `\t`}, strings.ToLower(text)) {
		return '\t', nil
	}
	delimiter, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\"\r\n\x00\ufffd", delimiter) {
		return 0, fmt.Errorf("--delimiter %q cannot separate cells: give tab, or one character such as ';'", text)
	}
	return delimiter, nil
}
