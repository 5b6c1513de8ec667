package web

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// filler is the dashboard's own list, so that a page and a terminal leave out the same words.
var filler = sync.OnceValue(func() []string {
	return strings.Fields(strings.Split(string(embedded("filler.js")), "`")[1])
})

// Telling reports whether a term belongs in a list for people: it has a word that is not a number, a number word or one such as "said".
func Telling(display string) bool {
	words := strings.FieldsFunc(strings.ToLower(display), func(r rune) bool { return r == ' ' || r == '-' })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsLetter) && !slices.Contains(filler(), word)
	})
}
