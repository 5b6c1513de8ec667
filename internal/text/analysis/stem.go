package analysis

import (
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// maxStemBytes is longer than any real word. Snowball copies a word at every
// edit, so its time is quadratic in a made-up one.
const maxStemBytes = 256

// stemmer is a Snowball algorithm, and the preparation that it expects. The
// zero value changes nothing.
type stemmer struct {
	snowball func(*snowballstem.Env) bool
	// elisions are the words that an apostrophe attaches to the next one.
	elisions []string
	// respell maps letters to the variants that the algorithm knows.
	respell *strings.Replacer
	// endings, if known, holds the last byte of every suffix that the algorithm looks for.
	endings string
}

var stemmers = map[string]stemmer{
	"ar": {snowball: arabic.Stem},
	"da": {snowball: danish.Stem},
	"de": {snowball: german.Stem},
	"en": {snowball: english.Stem, endings: "'cdegilmnrsty"},
	"es": {snowball: spanish.Stem},
	"fi": {snowball: finnish.Stem},
	"fr": {snowball: french.Stem, elisions: strings.Fields("c d j l m n qu s t jusqu lorsqu puisqu quoiqu")},
	"ga": {snowball: irish.Stem},
	"hu": {snowball: hungarian.Stem},
	"it": {snowball: italian.Stem, elisions: strings.Fields("c d l m s t v un all coll dall dell nell sull quell quest")},
	"nl": {snowball: dutch.Stem},
	"no": {snowball: norwegian.Stem},
	"pt": {snowball: portuguese.Stem},
	"ro": {snowball: romanian.Stem, respell: strings.NewReplacer("ș", "ş", "ț", "ţ")},
	"ru": {snowball: russian.Stem, respell: strings.NewReplacer("ё", "е")},
	"sv": {snowball: swedish.Stem},
	"ta": {snowball: tamil.Stem},
	"tr": {snowball: turkish.Stem},
}

// cutElision returns "homme" for "l'homme".
func (s stemmer) cutElision(word string) (rest string, elided bool) {
	head, rest, found := strings.Cut(word, "'")
	return rest, found && rest != "" && slices.Contains(s.elisions, head)
}

// stem returns the stem of a folded word, which is never empty.
func (s stemmer) stem(word string) string {
	if s.snowball == nil || len(word) > maxStemBytes {
		return word
	}
	if s.endings != "" && word != "" && word[0] != '\'' && strings.IndexByte(s.endings, word[len(word)-1]) < 0 {
		return word
	}
	if s.respell != nil {
		word = s.respell.Replace(word)
	}
	env := snowballstem.NewEnv(word)
	s.snowball(env)
	// Turkish sets a name's suffix off with an apostrophe, which would remain.
	if stem := strings.TrimSuffix(env.Current(), "'"); stem != "" {
		return stem
	}
	return word
}
