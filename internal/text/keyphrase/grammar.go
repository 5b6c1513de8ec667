package keyphrase

import (
	"embed"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// traits is what a word's spelling says of it, wherever it stands.
type traits uint32

const (
	// known is set in all traits that have been worked out.
	known traits = 1 << iota
	stop
	// stopIfShouted is a stop word in capitals, which is a name such as WHO unless its whole line is in capitals.
	stopIfShouted
	// never is in no phrase, even as a name: a URL, an address, or Japanese that is no noun.
	never
	hasLetter
	hasSmall
	startsCapital
	startsSmall
	japanese
	// elided begins with a short word and an apostrophe, as l'eau does.
	elided

	// The sections of a grammar's file give the rest, and say what they mean.
	outside
	link
	object
	subject
	auxiliary
	infinitive
	nounOrVerb
	emptyNoun
	plain
	namePrefix

	// English endings.
	endsInEd
	endsInIng
	gerund // of a verb that is no noun
	plural
	// inflected ends as a German adjective does before its noun.
	inflected

	// spelling is the traits that a hyphenated word takes from any of its parts.
	spelling = never | hasLetter | hasSmall
)

func (t traits) has(some traits) bool { return t&some != 0 }

//go:embed grammar/*.txt
var grammarFiles embed.FS

// grammar gives the traits of a language's common words, in small letters. An entry that ends in an apostrophe is an elision.
type grammar map[string]traits

// grammars holds the languages that have a file.
var grammars = sync.OnceValue(func() map[string]grammar {
	all := map[string]grammar{}
	files, _ := grammarFiles.ReadDir("grammar") // Embedded files cannot fail.
	for _, file := range files {
		text, _ := grammarFiles.ReadFile("grammar/" + file.Name())
		all[strings.TrimSuffix(file.Name(), ".txt")] = parseGrammar(string(text))
	}
	return all
})

func parseGrammar(text string) grammar {
	// sections gives the traits of a listed word, and then of its English forms in -s, -ed and -ing.
	sections := map[string][4]traits{
		"[outside]": {outside}, "[verb-elisions]": {outside}, "[links]": {link}, "[objects]": {object}, "[subjects]": {subject},
		"[auxiliaries]": {auxiliary}, "[infinitives]": {infinitive}, "[plain]": {plain}, "[name-prefixes]": {namePrefix}, "[empty-nouns]": {emptyNoun, emptyNoun},
		"[light-verbs]": {outside, outside, outside, outside}, "[verbs]": {outside, outside, 0, gerund}, "[nouns-or-verbs]": {nounOrVerb, nounOrVerb},
	}
	g := grammar{}
	var section [4]traits
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if next, isHeading := sections[word]; isHeading {
				section = next
				continue
			}
			for i, spellings := range englishForms(word) {
				for _, form := range spellings {
					if section[i] != 0 {
						g[form] |= section[i]
					}
				}
			}
		}
	}
	return g
}

// englishForms returns a word, and each way in which its forms in -s, -ed and -ing might be spelt. The wrong ways are no words.
func englishForms(word string) [4][]string {
	stem, last := word[:len(word)-1], word[len(word)-1:]
	switch last {
	case "e":
		return [4][]string{{word}, {word + "s"}, {word + "d"}, {stem + "ing", word + "ing"}}
	case "y":
		return [4][]string{{word}, {word + "s", stem + "ies"}, {word + "ed", stem + "ied"}, {word + "ing"}}
	}
	return [4][]string{{word}, {word + "s", word + "es"}, {word + "ed", word + last + "ed"}, {word + "ing", word + last + "ing"}}
}

// endings gives the traits that follow from how a word ends, by language.
var endings = map[string][]struct {
	pattern *regexp.Regexp
	traits  traits
}{
	"en": {
		{regexp.MustCompile(`....ly$`), outside},
		{regexp.MustCompile(`.[^e]ed$`), endsInEd},
		{regexp.MustCompile(`...ing$`), endsInIng},
		{regexp.MustCompile(`..([^suic']|[^i]c)s$`), plural},
	},
	"de": {{regexp.MustCompile(`..e[mnrs]?$`), inflected}},
	"fr": {{regexp.MustCompile(`(mment|(iqu|iv|eus|ell|al|air|èr|ct|id|rt)ement|aient|èrent|..[eidv]r(a|ont|ait))$`), outside}},
	"es": {{regexp.MustCompile(`...(mente|ó|aron|ieron)$`), outside}},
	"it": {{regexp.MustCompile(`...mente$`), outside}},
	"pt": {{regexp.MustCompile(`...(mente|ou|aram)$`), outside}},
}

// traitsOf works out the traits of a form, which belongs to this term.
func (e *Extractor) traitsOf(id uint32, term string) traits {
	form := e.words.Form(id)
	small := strings.ToLower(form)
	t := known | e.grammar[small]
	if head, rest, found := strings.Cut(small, "'"); found && e.elides && len(head) <= len("lorsqu") && rest != "" && !t.has(outside) {
		t, small = t|elided|e.grammar[head+"'"]|e.grammar[rest]&outside, rest
		form = form[strings.IndexByte(form, '\'')+1:]
	}
	for _, ending := range endings[e.language] {
		if !t.has(plain) && ending.pattern.MatchString(small) {
			t |= ending.traits
		}
	}
	first, _ := utf8.DecodeRuneInString(form)
	last, _ := utf8.DecodeLastRuneInString(term)
	// Japanese particles are in hiragana, and so is the end of a verb or an adjective. A pair of characters may begin with one.
	inHiragana := unicode.Is(unicode.Hiragana, last) || e.language != "ja" && unicode.Is(unicode.Hiragana, first)
	return t |
		stop.when(e.words.IsStopWord(id)) |
		stopIfShouted.when(e.builtInStops[small]) |
		never.when(strings.Contains(term, "://") || strings.HasPrefix(term, "www.") || inHiragana) |
		japanese.when(e.language == "ja" && unicode.In(first, unicode.Han, unicode.Katakana)) |
		hasLetter.when(strings.ContainsFunc(form, unicode.IsLetter)) |
		hasSmall.when(strings.ContainsFunc(form, func(r rune) bool { return unicode.IsLetter(r) && !unicode.IsUpper(r) })) |
		startsCapital.when(unicode.IsUpper(first)) |
		startsSmall.when(unicode.IsLower(first))
}

func (t traits) when(holds bool) traits {
	if holds {
		return t
	}
	return 0
}
