package analysis

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// foldVariant drops the marks that Hebrew and Arabic writers mostly leave out, and makes one of the
// characters that keyboards disagree on. It comes before the stop list, since it never makes another word.
func foldVariant(r rune) rune {
	switch r {
	case nonJoiner, joiner, 'ـ':
		return -1
	case 'ک':
		return 'ك'
	case 'ی':
		return 'ي'
	case '׳':
		return '\''
	case '״':
		return '"'
	}
	switch {
	case 0x591 <= r && r <= 0x6ff && unicode.Is(unicode.Mn, r):
		return -1
	case '٠' <= r && r <= '٩':
		return '0' + r - '٠'
	case '۰' <= r && r <= '۹':
		return '0' + r - '۰'
	}
	return r
}

// plainLetters has the letters that Unicode does not take apart into a plain one and marks, and those that are
// the only ones of their script to lose a mark.
var plainLetters = map[rune]string{
	'æ': "ae", 'œ': "oe", 'ø': "o", 'đ': "d", 'ð': "d", 'þ': "th", 'ł': "l", 'ħ': "h", 'ŧ': "t", 'ı': "i",
	'ё': "е", 'ѐ': "е", 'ѝ': "и",
	'أ': "ا", 'إ': "ا", 'آ': "ا", 'ٱ': "ا", 'ى': "ي",
}

// mayBeAccented covers every character that unaccent changes.
func mayBeAccented(r rune) bool { return 0xc0 <= r && r < 0x700 || 0x1e00 <= r && r < 0x2000 }

// Unaccent returns a term without its accents. A URL keeps them.
func Unaccent(term string) string {
	if plain := unaccent(term); plain != term && !isURL(term) {
		return plain
	}
	return term
}

// Sought returns a term as a search compares it. That differs only where the language is unknown:
// an accent may then make another word, as in Vietnamese, so the counts keep it and only a search ignores it.
func (a *Analyzer) Sought(term string) string {
	if a.countsAccents {
		return Unaccent(term)
	}
	return term
}

// MayFindAccented reports whether other terms could have this one as their [Analyzer.Sought].
func (a *Analyzer) MayFindAccented(sought string) bool {
	return a.countsAccents && strings.ContainsFunc(sought, func(r rune) bool { return r < 0x700 })
}

// unaccent returns a folded word as it would be typed in haste. It comes after the stop list, so that
// the French "thé" or "maïs" is not lost for looking like a stop word.
func unaccent(word string) string {
	if !strings.ContainsFunc(word, mayBeAccented) {
		return word
	}
	var plain strings.Builder
	for _, r := range word {
		if 0xc0 <= r && r < 0x400 || 0x1e00 <= r && r < 0x2000 { // Latin, Greek and their marks
			if r = []rune(norm.NFD.String(string(r)))[0]; unicode.Is(unicode.Mn, r) {
				continue
			}
		}
		if letters, found := plainLetters[r]; found {
			plain.WriteString(letters)
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// dropUmlautE makes German's ae, oe and ue what unaccent makes of ä, ö and ü. The u of "Frauen", "Feuer" and "Quelle" is no umlaut.
func dropUmlautE(word string) string {
	kept := make([]byte, 0, len(word))
	for _, b := range []byte(word) {
		if n := len(kept); b == 'e' && n > 0 {
			last := kept[n-1]
			if last == 'a' || last == 'o' || last == 'u' && (n == 1 || strings.IndexByte("aeq", kept[n-2]) < 0) {
				continue
			}
		}
		kept = append(kept, b)
	}
	return string(kept)
}

// nordicDigraphs does the same for the aa and oe that stand for å and ø in Danish and Norwegian.
var nordicDigraphs = strings.NewReplacer("aa", "a", "oe", "o")

// accentedEndings has the common suffixes that each Snowball algorithm knows only with their accents, by their plain spelling.
var accentedEndings = map[string]map[string]string{
	"es": byPlainSpelling("ación ución logía logías áis éis ábamos áramos íamos aré"),
	"fr": byPlainSpelling("ée ées ité ités ière ières ièrement"),
	"ga": byPlainSpelling("áil ímid aímid íocht íochta aíocht aíochta óideach óideacha óidigh irí airí achtúil eachtúil"),
	"hu": byPlainSpelling("ból ról tól nál nél ért ként képp képpen ánk ánként ám ád ái áim áid áik áink áitok ájuk"),
	"it": byPlainSpelling("ità erà irà"),
	"pt": byPlainSpelling("ação ações ução uções ável ível ância ência ências ávamos íamos"),
	"ro": byPlainSpelling("aţie aţia aţiune iţiune ităţi ează ească eşte eşti ăşte ând ându ător ători ătoare aţi eţi iţi oşi oasă " +
		"ată ită ută ică icală ivă ativă istă antă abilă ibilă ăm"),
}

func byPlainSpelling(endings string) map[string]string {
	accented := map[string]string{}
	for ending := range strings.FieldsSeq(endings) {
		accented[unaccent(ending)] = ending
	}
	return accented
}

// reaccent guesses the accents of a plain word's ending, or returns it as it is.
func reaccent(language, word string) string {
	const longestEnding = 8
	if language == languageTurkish {
		return harmonize(word)
	}
	if endings := accentedEndings[language]; endings != nil {
		for at := max(1, len(word)-longestEnding); at < len(word); at++ {
			if ending, found := endings[word[at:]]; found {
				return word[:at] + ending
			}
		}
	}
	return word
}

var turkishPast = strings.NewReplacer("mis", "miş", "mus", "muş")

// harmonize gives a plain Turkish word vowels that agree, since the stemmer takes off no suffix otherwise. Only a and e
// still show whether a vowel is back or front, so each of the others follows the next of those, or else the last.
func harmonize(word string) string {
	letters := []rune(turkishPast.Replace(word))
	last := strings.LastIndexAny(word, "ae")
	back := last >= 0 && word[last] == 'a'
	for i := len(letters) - 1; i >= 0; i-- {
		switch r := letters[i]; {
		case r == 'a' || r == 'e':
			back = r == 'a'
		case r == 'i' && back:
			letters[i] = 'ı'
		case r == 'o' && !back:
			letters[i] = 'ö'
		case r == 'u' && !back:
			letters[i] = 'ü'
		case r == 'g' && i > 0 && strings.ContainsRune("aeiou", letters[i-1]):
			letters[i] = 'ğ'
		}
	}
	return string(letters)
}

// plainTerm returns the term of a folded word. A stem starts from the word's plain spelling, so no accent can change it.
func (a *Analyzer) plainTerm(word string) string {
	if a.countsAccents && !a.matching {
		return word
	}
	if word = a.plain(word); a.stem {
		stem := a.stemmer.stem(word)
		if a.language == languageDefault { // Nothing below applies to it.
			return stem
		}
		if guess := reaccent(a.language, word); guess != word {
			if other := unaccent(a.stemmer.stem(guess)); len(other) < len(stem) {
				stem = other
			}
		}
		// Without its accent, the i of "comía" is left on the stem.
		if word = unaccent(stem); (a.language == "es" || a.language == "pt") && len(word) > 3 {
			word = strings.TrimSuffix(word, "i")
		}
	}
	return a.plainStem(word)
}

func (a *Analyzer) plain(word string) string {
	if word = unaccent(word); a.language == "de" {
		return dropUmlautE(word)
	}
	return word
}

// plainStem waits for the stem, since the e of "kontoen" is part of an ending.
func (a *Analyzer) plainStem(stem string) string {
	if a.language == "da" || a.language == "no" {
		return nordicDigraphs.Replace(stem)
	}
	return stem
}
