package analysis

import "unicode"

// kanaSigns are letters that Unicode gives to no one script, but that belong
// inside Japanese words: 〆, the repeat marks, 〼 and the prolonged sound mark.
var kanaSigns = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x3006, Hi: 0x3006, Stride: 1},
	{Lo: 0x3031, Hi: 0x3035, Stride: 1},
	{Lo: 0x303c, Hi: 0x303c, Stride: 1},
	{Lo: 0x30fc, Hi: 0x30fc, Stride: 1},
}}

var (
	japaneseScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, kanaSigns}

	otherUnspacedScripts = []*unicode.RangeTable{
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
		unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet, unicode.Ahom,
		unicode.Balinese, unicode.Javanese, unicode.Bopomofo, unicode.Yi, unicode.Tangut, unicode.Nushu,
	}
)

// isUnspaced reports whether r is a letter of a script written without spaces.
// The digits of such scripts form numbers as any others do.
func isUnspaced(r rune) bool {
	const firstThai = 0x0e01
	if r < firstThai {
		return false
	}
	return isCommonJapanese(r) ||
		isLetter(r) && (unicode.In(r, otherUnspacedScripts...) || unicode.In(r, japaneseScripts...))
}

func isJapanese(r rune) bool {
	return isCommonJapanese(r) || unicode.In(r, japaneseScripts...)
}

// isCommonJapanese spares the table search for the main Han and kana blocks.
func isCommonJapanese(r rune) bool {
	return 0x4e00 <= r && r <= 0x9fff || isHiragana(r) || 'ァ' <= r && r <= 'ヺ'
}

func isHangul(r rune) bool {
	const firstJamo = 0x1100
	return r >= firstJamo && ('가' <= r && r <= '힣' || !isCommonJapanese(r) && unicode.Is(unicode.Hangul, r))
}

func isHiragana(r rune) bool {
	return 'ぁ' <= r && r <= 'ゖ'
}

// isLetter includes the numerals that are written as letters, such as 〇.
func isLetter(r rune) bool {
	return unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
}

func isLetterOrDigit(r rune) bool {
	return isLetter(r) || unicode.IsDigit(r)
}
