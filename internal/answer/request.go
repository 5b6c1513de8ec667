package answer

import (
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Top returns the length of list that a request asks for, where 0 means all.
func Top(list schema.List) (int, error) {
	if list.Top == nil {
		return schema.DefaultTop, nil
	}
	if *list.Top < 0 {
		return 0, schema.Errorf(schema.CodeBadRequest, "top is %d: give a positive number, or 0 for all", *list.Top)
	}
	return *list.Top, nil
}

// checkChoice allows the empty value, which stands for the default.
func checkChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return schema.Errorf(schema.CodeBadRequest, "%s is %.60q: give one of %s", key, value, strings.Join(choices, ", "))
}

// excluded returns the ids of the terms to hide. A word may be given as written or as indexed.
func excluded(terms *counts.Terms, analyzer *analysis.Analyzer, words []string) map[uint32]bool {
	ids := map[uint32]bool{}
	for _, word := range words {
		for _, term := range append(analyzer.Terms(word), word) {
			if id, found := terms.ID(term); found {
				ids[id] = true
			}
		}
	}
	return ids
}
