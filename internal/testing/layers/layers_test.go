// Package layers holds the packages' imports to the picture in ARCHITECTURE.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/fqstream/fqstream/"

// mayImport gives what each folder of internal may import, besides its own packages. An entry covers
// the packages beneath it too. Of the libraries, only those of NATS are restricted.
var mayImport = map[string]string{
	"guard":   "",
	"cores":   "",
	"heap":    "",
	"maths":   "guard cores counts/bag",
	"text":    "schema guard cores counts/bag counts/columnar",
	"counts":  "schema guard cores text",
	"metrics": "guard",
	"render":  "schema maths/classify",
	"store":   "schema guard cores text counts nats",
	"query":   "schema guard cores heap text counts maths metrics render store",
	"remote":  "schema counts/columnar store query nats",
	"feed":    "schema guard text store",
	"stage":   "schema guard cores text counts metrics store query nats",
	"web":     "schema text metrics store query remote feed stage nats",
	"cli":     "schema examples cores heap text counts maths render store query remote feed stage web nats",
	"testing": "schema text counts store query remote feed stage web nats",
}

func TestImportsKeepToTheirLayers(t *testing.T) {
	internal, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		layer, _, _ := strings.Cut(path, "/")
		allowed, known := mayImport[layer]
		if !known {
			t.Errorf("%s is in no layer: give it one here and in ARCHITECTURE.md", path)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			name, ours := strings.CutPrefix(imported, module)
			if strings.HasPrefix(imported, "github.com/nats-io/") {
				name = "nats"
			} else if !ours {
				continue
			}
			name, checked = strings.TrimPrefix(name, "internal/"), checked+1
			if !slices.ContainsFunc(strings.Fields(layer+" "+allowed), func(entry string) bool { return strings.HasPrefix(name+"/", entry+"/") }) {
				t.Errorf("%s imports %s, but %s may import only: %s", path, imported, layer, allowed)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
