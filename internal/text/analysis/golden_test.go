package analysis

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestGolden freezes each version's terms. A file under testdata has blocks of
// two lines: a text, and its terms. There is no flag to rewrite them: a
// difference means that stored corpora would be analyzed two ways, so undo the
// change, or make it a new Version with a folder of its own.
func TestGolden(t *testing.T) {
	for version := FirstVersion; version <= Version; version++ {
		checkGolden(t, version)
	}
}

func checkGolden(t *testing.T, version int) {
	for _, language := range Languages() {
		t.Run(fmt.Sprint(language, version), func(t *testing.T) {
			golden, err := os.ReadFile(filepath.Join("testdata", fmt.Sprint("v", version), language+".golden"))
			if err != nil {
				t.Fatal(err)
			}
			var cases [][2]string
			for block := range strings.SplitSeq(strings.ReplaceAll(string(golden), "\r\n", "\n"), "\n\n") {
				text, terms, _ := strings.Cut(block, "\n")
				cases = append(cases, [2]string{text, terms})
			}
			checkTerms(t, Options{Version: version, Language: language}, cases)
		})
	}
}
