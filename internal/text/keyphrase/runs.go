package keyphrase

// The limits of a phrase. Its tokens are those that are no stop words, and a hyphenated word has several.
const (
	mostWords  = 5
	mostTokens = 8
)

// eachRun calls found with each run of words that may be a phrase, in order.
func (e *Extractor) eachRun(found func(run []word)) {
	start, linked := 0, false
	// end closes the run before the word at i.
	end := func(i int) {
		run := e.list[start:i]
		for len(run) > 0 && !e.canEnd(&run[len(run)-1]) {
			run = run[:len(run)-1]
		}
		if len(run) > mostWords {
			// Nothing shows where the phrases are in such a run, as in a language that has no stop list.
			for j := range run {
				if e.canEnd(&run[j]) {
					found(run[j : j+1])
				}
			}
		} else if len(run) > 0 {
			found(run)
		}
		start, linked = i, false
	}
	none := &word{}
	for i := range e.list {
		before, w, after := none, &e.list[i], none
		if w.follows {
			before = &e.list[i-1]
		}
		if i+1 < len(e.list) && e.list[i+1].follows {
			after = &e.list[i+1]
		}
		switch links := w.has(link) && i > start && !linked && w.follows; {
		case links && w.isStop() && !w.has(elided):
			linked = true
		case e.isOutside(before, w, after, i > start && w.follows):
			end(i)
			start++
		case links:
			linked = true
		case !w.follows || w.has(elided):
			end(i)
		}
	}
	end(len(e.list))
}

func (w *word) isStop() bool { return w.has(stop) || w.has(stopIfShouted) && w.shouted }

// canEnd reports whether a word of a run can be the last of a phrase.
func (e *Extractor) canEnd(w *word) bool {
	return !w.isStop() && (!w.has(endsInEd) || w.prose && w.has(startsCapital)) && (e.language != "de" || !w.has(startsSmall) || !e.hasNouns)
}

// isOutside reports whether a word is in no phrase. Its neighbours have no traits if punctuation parts them
// from it. inRun says that the word before it is in a phrase so far.
func (e *Extractor) isOutside(before, w, after *word, inRun bool) bool {
	switch {
	case w.isStop() || w.has(never) || !w.has(hasLetter):
		return true
	case w.has(japanese):
		// One character after a number is its counter, as in 5月.
		return before.has(known) && !before.has(hasLetter) && w.End-w.Start == len("月")
	case w.has(startsCapital) && e.language == "de":
		return w.has(outside)
	case w.has(startsCapital) && w.prose && (w.follows || after.has(startsCapital)) && !w.has(outside):
		return false // It is a name.
	case w.has(outside):
		return !isInName(before, w, after)
	case e.language == "de" && e.hasNouns:
		// Nouns have capitals, so this is an adjective if it is inflected, and otherwise or after a noun most likely a verb.
		return !w.has(inflected) || before.has(subject) || inRun && before.has(startsCapital)
	case w.to-w.from > 1:
		return false
	}
	return isVerb(before, w, after, inRun)
}

// isInName reports whether a word that is usually outside phrases is part of a name here, as in New York.
func isInName(before, w, after *word) bool {
	named := func(w *word) bool { return w.has(startsCapital) && !w.isStop() }
	return w.has(startsCapital) && (w.prose && (named(after) || named(before)) || w.has(namePrefix) && named(after))
}

// isVerb judges a word by its neighbours. Only English has the traits for more than the first rule.
func isVerb(before, w, after *word, inRun bool) bool {
	switch {
	case before.has(subject) && (before.isStop() || before.has(outside)), after.has(object) && (after.isStop() || after.has(elided)):
		return true
	case before.has(auxiliary):
		return w.has(endsInEd | endsInIng) // "is running"
	case before.has(infinitive) && w.has(nounOrVerb):
		return true // "to control"
	case inRun:
		return before.has(plural) && w.has(nounOrVerb|endsInIng) // "prices rise"
	}
	// "by reducing costs", but not "the learning rate"
	return w.has(gerund) && before.has(known) && !before.has(object) && after.has(hasLetter) && !after.isStop()
}
