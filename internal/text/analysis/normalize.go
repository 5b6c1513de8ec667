package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const maxScratchBytes = 256 << 10

// normalizer works in two steps, so that a word can be shown with its capitals:
// text is normalized before it is split, and each word is folded after.
type normalizer struct {
	first, turkish    bool
	folder            cases.Caser
	cleaned, composed []byte
}

func newNormalizer(version int, language string) normalizer {
	return normalizer{first: version == FirstVersion, turkish: language == languageTurkish, folder: cases.Fold()}
}

// normalize returns text cleaned, and in NFKC. The next call overwrites the result.
func (n *normalizer) normalize(text []byte) []byte {
	cleaned := n.clean(n.cleaned[:0], text, nil)
	n.cleaned = cleaned
	if norm.NFKC.QuickSpan(cleaned) == len(cleaned) {
		return cleaned
	}
	n.composed = norm.NFKC.Append(n.composed[:0], cleaned...)
	return n.composed
}

var turkishCapitals = strings.NewReplacer("I", "ı", "İ", "i")

// fold returns a normalized word without its letter case.
func (n *normalizer) fold(word string) string {
	if n.turkish {
		word = turkishCapitals.Replace(word)
	}
	if isASCII(word) {
		return strings.ToLower(word)
	}
	if !n.first {
		word = strings.Map(foldVariant, word)
	}
	// Folding can take a letter apart from its marks, as with ΐ.
	return norm.NFKC.String(strings.Map(foldCherokee, n.folder.String(word)))
}

// foldCherokee finishes the one script that Unicode folds to its capitals:
// cases.Fold swaps its two cases instead.
func foldCherokee(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

// trim frees the buffers that one huge chunk has grown.
func (n *normalizer) trim() {
	if cap(n.cleaned)+cap(n.composed) > maxScratchBytes {
		n.cleaned, n.composed = nil, nil
	}
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
