package source

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// listItem is a quoted string, a number or a boolean.
const listItem = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?|true|True|false|False`

var (
	// NumPy leaves out the commas.
	listPattern     = regexp.MustCompile(`^\[\s*(?:(?:` + listItem + `)(?:[,\s]+(?:` + listItem + `))*[,\s]*)?]$`)
	listItemPattern = regexp.MustCompile(listItem)
	// goEscapes turns the inside of a Python string into that of a Go one.
	goEscapes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`, `\x`, `\u00`)
)

// splitList reads a cell that holds a list as Python or JSON writes it: ['a', 'b']. A label such as [urgent] is none.
func splitList(cell string) (items []string, isList bool) {
	if !strings.HasPrefix(cell, "[") || !listPattern.MatchString(cell) {
		return nil, false
	}
	for _, item := range listItemPattern.FindAllString(cell, -1) {
		if item[0] == '"' && jsontext.Value(item).IsValid() {
			item = scalar(jsontext.Value(item))
		} else if item[0] == '\'' || item[0] == '"' {
			item = item[1 : len(item)-1]
			if unquoted, err := strconv.Unquote(`"` + goEscapes.Replace(item) + `"`); err == nil {
				item = unquoted
			}
		}
		items = append(items, item)
	}
	return items, true
}
