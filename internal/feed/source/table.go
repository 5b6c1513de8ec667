package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// table turns rows of cells into documents, whatever format they come from.
type table struct {
	*reading
	header  []string
	columns []column
	// firstWidth is how many cells the first row under the header has.
	firstWidth int
}

// column is a binding's place in a row.
type column struct {
	binding
	index int
}

// numbered returns the header of a table that has none.
func numbered(width int) []string {
	header := make([]string, width)
	for i := range header {
		header[i] = strconv.Itoa(i + 1)
	}
	return header
}

// bind finds the columns that feed a document, and notes them in the layout.
func (t *table) bind(header []string) error {
	t.header = header
	keys, used := make([]string, len(header)), make([]bool, len(header))
	for i, name := range header {
		keys[i] = fold(name)
	}
	for _, b := range t.bindings {
		first := slices.Index(keys, b.key)
		if first < 0 && (b.named || t.NoHeader && b.field == fieldText) {
			return fmt.Errorf("the header has no column %q: correct %s; the columns are %s", b.name, b.flag, quoteAll(header))
		}
		for index, key := range keys {
			if key != b.key {
				continue
			}
			if index > first && !b.takesMany() {
				return fmt.Errorf("columns %d and %d are both named %q: rename one, or choose another with %s", first+1, index+1, b.name, b.flag)
			}
			t.columns, used[index] = append(t.columns, column{b, index}), true
			t.layout.use(b.field, trim(header[index]))
		}
	}
	for index, name := range header {
		if keys[index] != "" && !used[index] {
			t.layout.Unused = addName(t.layout.Unused, trim(name))
		}
	}
	return nil
}

// fill makes a draft of a row, which may omit its last cells.
func (t *table) fill(cells []string) error {
	t.newDraft()
	for _, c := range t.columns {
		cell := ""
		if c.index < len(cells) {
			cell = trim(cells[c.index])
		}
		if err := t.set(c.binding, cell); err != nil {
			return err
		}
	}
	if t.draft.title == "" && isEmptyRow(t.draft.texts) {
		t.evidence.blankRows++
	} else {
		t.evidence.filledRows++
	}
	return nil
}

// skips reports whether a row is no record.
func (t *table) skips(cells []string) bool {
	return isEmptyRow(cells) || !t.NoHeader && t.repeatsHeader(cells) || t.isAnnotation(cells)
}

// checkFirstRow stops if the header was in truth a title that spells the text column's name.
// Such a title hides the separator of a CSV file, so the row under it is still unsplit.
func (t *table) checkFirstRow(line int, cells []string, unsplit bool) error {
	if t.firstWidth > 0 {
		return nil
	}
	if t.firstWidth = len(cells); t.NoHeader || !isEmptyRow(t.header[1:]) {
		return nil
	}
	isHeader := func(cells []string) bool { return t.namesText(cells) && !isEmptyRow(cells[1:]) }
	if isHeader(cells) || unsplit && slices.ContainsFunc(separators, func(s rune) bool { return isHeader(strings.Split(cells[0], string(s))) }) {
		return t.stop(line, fmt.Errorf("both this row and line %d could be the header: remove the title, or give --delimiter if this row is text", t.layout.HeaderLine))
	}
	return nil
}

// repeatsHeader finds the headers inside exports that were joined with cat.
func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && slices.EqualFunc(cells, t.header, func(cell, name string) bool {
		return strings.EqualFold(strings.Trim(trim(cell), `"`), trim(name)) // A byte-order mark keeps the quotes on.
	})
}

// isAnnotation reports whether a row holds only notes, such as units or sums: the
// table has an id column, and the row is empty in every column that feeds a document.
func (t *table) isAnnotation(cells []string) bool {
	return t.columns[0].field == fieldID && len(cells) <= len(t.header) &&
		!slices.ContainsFunc(t.columns, func(c column) bool { return c.index < len(cells) && trim(cells[c.index]) != "" })
}

func isEmptyRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}
