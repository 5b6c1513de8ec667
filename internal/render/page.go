package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Page writes to standard output. It escapes everything that it is given, and
// keeps the first write error for Flush.
type Page struct {
	out *bufio.Writer
	// width is the terminal's, or 0 if the output is not one.
	width int
	// Place holds the arguments that name the store and the corpus, for the commands that the page suggests.
	Place []string
	err   error
}

// NewPage returns a page on out.
func NewPage(out io.Writer) *Page { return &Page{out: bufio.NewWriter(out), width: TerminalWidth(out)} }

// TerminalWidth returns the columns of a terminal, or 0 for any other stream.
func TerminalWidth(stream io.Writer) int {
	file, isFile := stream.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Flush writes what is buffered.
func (p *Page) Flush() error { return cmp.Or(p.err, p.out.Flush()) }

func (p *Page) write(line string) {
	_, _ = p.out.WriteString(line + "\n") // Flush returns the error.
}

// Line writes one formatted line.
func (p *Page) Line(format string, args ...any) { p.write(Safe(fmt.Sprintf(format, args...))) }

// Heading begins a section.
func (p *Page) Heading(title string) {
	if title = Safe(title); p.width > 0 && os.Getenv("NO_COLOR") == "" {
		title = "\x1b[1m" + title + "\x1b[0m"
	}
	p.write("\n" + title)
}

// JSON writes a value as one line.
func JSON[T any](p *Page, value T) {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	p.err = cmp.Or(p.err, err)
	_, _ = p.out.Write(append(SafeJSON(data), '\n')) // Flush returns the error.
}

// Column is a column of a table.
type Column struct {
	Title string
	Right bool
}

// Text is a column that is aligned left.
func Text(title string) Column { return Column{Title: title} }

// Number is a column that is aligned right.
func Number(title string) Column { return Column{Title: title, Right: true} }

// Table writes aligned rows, under their titles if there are any. At a terminal
// the last column is cut to fit; elsewhere nothing is.
func (p *Page) Table(columns []Column, rows [][]string) {
	for _, line := range p.aligned(columns, rows) {
		p.write(line)
	}
}

func (p *Page) aligned(columns []Column, rows [][]string) (lines []string) {
	const (
		gap = "  "
		// widestColumn keeps one very long cell from pushing every other row apart.
		widestColumn = 48
	)
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
	}
	if strings.Join(titles, "") != "" {
		rows = append([][]string{titles}, rows...)
	}
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			if width := runewidth.StringWidth(Safe(cell)); width <= widestColumn {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			switch cell = Safe(cell); {
			case columns[i].Right:
				line += runewidth.FillLeft(cell, widths[i]) + gap
			case i == len(row)-1 && p.width > 0 && i > 0:
				line += runewidth.Truncate(cell, max(p.width-runewidth.StringWidth(line), 20), "…")
			default:
				line += runewidth.FillRight(cell, widths[i]) + gap
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// Pairs writes names with their values beside them, whole.
func (p *Page) Pairs(pairs [][2]string) {
	width := 0
	for _, pair := range pairs {
		width = max(width, runewidth.StringWidth(Safe(pair[0])))
	}
	for _, pair := range pairs {
		p.write(runewidth.FillRight(Safe(pair[0]), width) + "  " + Safe(pair[1]))
	}
}
