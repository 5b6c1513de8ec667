package web

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The modules keep to these two forms, and [script] understands no other.
var (
	importLine = regexp.MustCompile(`(?m)^import (?:\* as )?(\w+|\{[\w, ]+\}) from "\./(\w+\.js)";`)
	exportLine = regexp.MustCompile(`(?m)^export ((?:const|class|function|async function) (\w+))`)
)

// script joins a module and all that it imports into one, since a request costs a browser more than a module does.
// Each becomes a function that is called at once, after those that it imports, and returns its exports.
// So imports must form no cycle, and an export declares one name.
func script(entry string) []byte {
	joined, seen := bytes.NewBufferString("const modules = {};\n"), map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		source := string(embedded(name))
		for _, match := range importLine.FindAllStringSubmatch(source, -1) {
			add(match[2])
		}
		var exports []string
		for _, match := range exportLine.FindAllStringSubmatch(source, -1) {
			exports = append(exports, match[2])
		}
		source = importLine.ReplaceAllString(source, `const $1 = modules["$2"];`)
		source = exportLine.ReplaceAllString(source, "$1")
		fmt.Fprintf(joined, "\nmodules[%q] = (() => {\n%sreturn { %s };\n})();\n", name, source, strings.Join(exports, ", "))
	}
	add(entry)
	return joined.Bytes()
}

// style joins the style sheets.
func style() []byte {
	return slices.Concat(embedded("page.css"), embedded("parts.css"), embedded("views.css"))
}

// embedded returns a file without the CR that a checkout may have added, since a browser drops that before it hashes a report's code.
func embedded(name string) []byte {
	data, err := static.ReadFile("static/" + name)
	if err != nil {
		panic(err)
	}
	return bytes.ReplaceAll(data, []byte("\r"), nil)
}
