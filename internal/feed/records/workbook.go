package records

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/xuri/excelize/v2"
)

const (
	// maxWorkbookBytes bounds a workbook once it is unzipped.
	maxWorkbookBytes = 1 << 30
	// Large sheets and their strings are unzipped to temporary files. The library holds the other parts in memory.
	maxOtherBytes = 128 << 20
	// maxRowBytes bounds the XML of a row, a string, or a part such as the styles.
	maxRowBytes = 16 << 20
	// maxStrings bounds the different texts of all sheets, for each of which the library keeps about 100 bytes.
	maxStrings = 4_000_000
)

// Workbook is an open .xlsx file.
type Workbook struct{ file *excelize.File }

// CheckWorkbook refuses a file that expands too far, or is broken. The library would take a broken sheet for a short one.
func CheckWorkbook(name string) error {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return fmt.Errorf("this is no whole .xlsx workbook, or it has a password (%w): save it again as .xlsx or CSV", err)
	}
	defer func() { _ = archive.Close() }() // Nothing was written.
	var all, others uint64
	for _, part := range archive.File { // A part that is longer than it declares fails when it is read.
		size := min(part.UncompressedSize64, maxWorkbookBytes+1)
		if all += size; !isStreamed(part) {
			others += size
		}
	}
	if all > maxWorkbookBytes || others > maxOtherBytes {
		return fmt.Errorf("the workbook expands past the limit of %s, or %s beside its cells: save the sheet as CSV",
			humanize.IBytes(maxWorkbookBytes), humanize.IBytes(maxOtherBytes))
	}
	for _, part := range archive.File {
		if isStreamed(part) || path.Dir(part.Name) == "xl" && path.Ext(part.Name) == ".xml" && part.Name != "xl/calcChain.xml" {
			if err := checkPart(part); err != nil {
				return fmt.Errorf("the workbook's part %.60q cannot be read (%w): save the sheet as CSV", part.Name, err)
			}
		}
	}
	return nil
}

func isStreamed(part *zip.File) bool {
	name := strings.ToLower(part.Name)
	return strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
}

func checkPart(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // Nothing was written.
	for d, texts := newBoundedXML(content, maxRowBytes), 0; ; {
		token, err := d.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok || !isStreamed(part) {
			continue
		}
		declared := 0
		switch start.Name.Local {
		case "sst":
			declared, _ = strconv.Atoi(attribute(start, "uniqueCount")) // It is optional.
		case "si":
			texts++
			d.beginRecord()
		case "row", "hyperlink":
			d.beginRecord()
		}
		if max(declared, texts) > maxStrings {
			return fmt.Errorf("it passes the limit of %s different texts", humanize.Comma(maxStrings))
		}
	}
}

// OpenWorkbook opens a file that has passed [CheckWorkbook].
func OpenWorkbook(name string) (*Workbook, error) {
	file, err := excelize.OpenFile(name, excelize.Options{UnzipSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read (%w): save the sheet as CSV", err)
	}
	w := &Workbook{file}
	if err := w.restyle(); err != nil {
		w.Close()
		return nil, fmt.Errorf("the workbook's styles cannot be read (%w): save the sheet as CSV", err)
	}
	return w, nil
}

// Close removes the temporary files.
func (w *Workbook) Close() { _ = w.file.Close() }

// Sheets returns the names of the sheets that are not hidden.
func (w *Workbook) Sheets() []string {
	return slices.DeleteFunc(w.file.GetSheetList(), func(name string) bool {
		visible, _ := w.file.GetSheetVisible(name) // The name is the file's own.
		return !visible
	})
}

// literals are the parts of a number format that are shown as they are, or choose a colour or a locale.
var literals = regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].`)

// restyle changes, in memory, how cells are shown. A date's format could hide its time or
// its order of day and month, and the General format would round a long id.
func (w *Workbook) restyle() error {
	iso, noFormat := "yyyy-mm-dd hh:mm:ss", -1
	isoStyle, err := w.file.NewStyle(&excelize.Style{CustomNumFmt: &iso})
	if err != nil {
		return err
	}
	codes, styles := map[int]string{}, w.file.Styles.CellXfs.Xf
	for _, format := range w.file.Styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = strings.ToLower(literals.ReplaceAllString(format.FormatCode, ""))
	}
	for i, style := range styles {
		if style.NumFmtID == nil {
			continue
		}
		id := *style.NumFmtID
		code, custom := codes[id]
		switch {
		case strings.ContainsAny(code, "yd"), !custom && isBuiltInDate(id):
			styles[i].NumFmtID = styles[isoStyle].NumFmtID
		case code == "general", !custom && id == 0:
			styles[i].NumFmtID = &noFormat
		}
	}
	return nil
}

// isBuiltInDate knows the numbers of ECMA-376's formats, of which those from 27 are East Asian.
func isBuiltInDate(id int) bool {
	return 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58
}

var roundedNumber = regexp.MustCompile(`^\d(?:\.\d+)?E\+\d\d$`)

// Rows reads a sheet. A row has no cells after its last that is filled.
func (w *Workbook) Rows(sheet string, yield Yield) error {
	shown, err := w.file.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = shown.Close() }() // Nothing was written.
	// The library rounds a number of over 15 digits, so a second reader follows as far as such ids are met.
	stored, err := w.file.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }()
	for line, followed := 1, 0; shown.Next(); line++ {
		cells, err := shown.Columns()
		if err == nil && slices.ContainsFunc(cells, roundedNumber.MatchString) {
			var exact []string
			for ; err == nil && followed < line && stored.Next(); followed++ {
				exact, err = stored.Columns(excelize.Options{RawCellValue: true})
			}
			for i, value := range exact[:min(len(exact), len(cells))] {
				if roundedNumber.MatchString(cells[i]) && strings.Trim(value, "0123456789") == "" {
					cells[i] = value
				}
			}
		}
		if err != nil {
			return fmt.Errorf("row %d cannot be read: %w", line, err)
		}
		if !yield(Record{Line: line, Cells: cells}) {
			return nil
		}
	}
	return shown.Error()
}
