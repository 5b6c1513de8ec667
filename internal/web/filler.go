package web

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Filler returns the words that say nothing of a subject. It is the dashboard's own list, so that a page and a terminal leave out the same.
var Filler = sync.OnceValue(func() []string {
	return strings.Fields(strings.Split(string(embedded("filler.js")), "`")[1])
})

var ordinal = regexp.MustCompile(`^\d+(st|nd|rd|th)$`)

// Telling reports whether a term belongs in a list for people: it has a word that is not a number, a number word or one such as "said".
func Telling(display string) bool {
	words := strings.FieldsFunc(strings.ToLower(display), func(r rune) bool { return r == ' ' || r == '-' })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsLetter) && !ordinal.MatchString(word) && !slices.Contains(Filler(), word)
	})
}
