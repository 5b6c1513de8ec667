package analysis

import "unicode"

// Join says what lies between a token and the one before it, so that phrases
// can be found and shown as they were written.
type Join uint8

const (
	// Break marks a first token, or one that follows punctuation, a dropped
	// word or a blank line. Character pairs have a Break on both sides.
	Break Join = iota
	// Space marks a token that follows only white space.
	Space
	// Hyphen marks a token that follows exactly one hyphen.
	Hyphen
	// Touching marks a token with nothing before it, as dictionary words are.
	Touching
)

// gap is the state of a machine that reads the characters between two words.
// Its low two bits are the Join that a word would get there.
type gap uint8

const (
	gapBreak  = gap(Break)
	gapSpace  = gap(Space)
	gapHyphen = gap(Hyphen)
	gapEmpty  = gap(Touching)
	gapLine   = gapSpace | 1<<2 // white space that holds one line end
	gapReturn = gapSpace | 2<<2 // the same, just after a CR that an LF may complete
)

func (g gap) join() Join {
	return Join(g & 3)
}

// after returns the gap extended by r, which is no part of a word.
func (g gap) after(r rune) gap {
	if g == gapBreak || g == gapHyphen {
		return gapBreak
	}
	lineEnded := g == gapLine || g == gapReturn
	switch r {
	case '-', '\u2010':
		if g == gapEmpty {
			return gapHyphen
		}
	case '\r':
		if !lineEnded {
			return gapReturn
		}
	case '\n', '\u0085', '\u2028':
		if !lineEnded || g == gapReturn && r == '\n' {
			return gapLine
		}
	case '\u2029': // the paragraph separator stands for a blank line
	default:
		if unicode.IsSpace(r) {
			if lineEnded {
				return gapLine
			}
			return gapSpace
		}
	}
	return gapBreak
}
