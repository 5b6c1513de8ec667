package analysis

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fqstream/fqstream/schema"
)

// Changed returns the settings of the newest version that differ from the old ones only as asked.
func Changed(old schema.Analyzer, change schema.Reindex) (schema.Analyzer, error) {
	options := optionsOf(old)
	if change.Tokenizer != "" && change.Tokenizer != old.Tokenizer {
		options = Options{Tokenizer: change.Tokenizer, StripHTML: old.StripHTML} // The other options mean nothing to one of the two.
	}
	options.Language = cmp.Or(change.Language, options.Language)
	if change.Stem != nil {
		options.NoStem = !*change.Stem
	}
	if change.StripHTML != nil {
		options.StripHTML = *change.StripHTML
	}
	switch {
	case change.StopWords != nil && change.DefaultStopWords:
		return schema.Analyzer{}, errors.New("the stop list cannot be both a given one and the built-in one: choose one")
	case change.StopWords != nil:
		options.StopWords, options.ReplaceStopWords = *change.StopWords, true
	case change.DefaultStopWords:
		options.StopWords, options.ReplaceStopWords = nil, false
	}
	options.StopWords = slices.Concat(options.StopWords, change.AddStopWords)
	settings, err := Settings(options)
	if err == nil && change.Stem != nil && *change.Stem && !settings.Stem {
		return schema.Analyzer{}, errors.New("there is no stemmer without a language: give one, with the unicode tokenizer")
	}
	return settings, err
}

// optionsOf returns the options that give these settings.
func optionsOf(settings schema.Analyzer) Options {
	own, builtIn := SplitStopWords(settings)
	hasLanguage := settings.Language != languageNone
	if plain, _ := Settings(Options{Version: FirstVersion, Language: settings.Language}); hasLanguage && settings.Version == FirstVersion {
		// That version has one list. If it holds all of the built-in words, the user added the rest.
		added := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return slices.Contains(plain.StopWords, word) })
		if len(own)-len(added) == len(plain.StopWords) {
			own, builtIn = added, plain.StopWords
		}
	}
	return Options{
		Language: settings.Language, Tokenizer: settings.Tokenizer, StripHTML: settings.StripHTML,
		NoStem: hasLanguage && !settings.Stem, StopWords: own, ReplaceStopWords: hasLanguage && builtIn == nil,
	}
}
