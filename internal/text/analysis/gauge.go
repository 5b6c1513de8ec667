package analysis

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/schema"
)

// pieceBytes is how much is measured between two looks at the limits.
const pieceBytes = 64 << 10

// measuring bounds the measurements under way, each of which may hold a table of a million terms.
var measuring = make(chan struct{}, cores.Count())

// Gauge refuses a text that would cost too much to analyze and count. It shares no cache with anything,
// so its verdict depends on the text alone, and a refused text leaves nothing behind.
type Gauge struct {
	settings schema.Analyzer
	limits   schema.Limits
}

// NewGauge returns a corpus's gauge. To be quick it stems nothing, and reads Japanese as pairs of characters.
func NewGauge(corpus schema.Corpus) Gauge {
	settings := corpus.Analyzer
	if settings.Stem = false; settings.Language == languageJapanese {
		settings.Language = languageNone
	}
	return Gauge{settings, corpus.Limits}
}

// Clears reports whether a document of this size is too short to pass any limit, as nearly all are.
func (g Gauge) Clears(size, labels int) bool {
	// NFKC makes 33 bytes of the three of U+FDFA, and six characters of U+3316. It takes a new
	// character, or at the least a letter and a space, to make a new term.
	const mostGrowth, mostTokensPerByte, leastBytesPerTerm = 11, 2, 2
	terms := size/leastBytesPerTerm + 1
	return size <= g.limits.NormalizedBytes/mostGrowth && size <= g.limits.Tokens/mostTokensPerByte &&
		terms <= g.limits.Terms && terms <= g.limits.Cells/max(labels, 1)
}

// Check returns the reason for refusing a document with this many labels, if there is one.
// It stops reading as soon as a limit is passed.
func (g Gauge) Check(labels int, title, text []byte) error {
	if g.Clears(len(title)+len(text), labels) {
		return nil
	}
	measuring <- struct{}{}
	defer func() { <-measuring }()
	return guard.Run(func() error { return g.measure(labels, title, text) })
}

func (g Gauge) measure(labels int, texts ...[]byte) error {
	a, err := New(g.settings, g.limits.TermBytes)
	if err != nil {
		return err
	}
	var (
		scanned            []Token
		normalized, tokens int
	)
	for _, text := range texts {
		for text = a.Visible(text); len(text) > 0; {
			piece := text[:pieceLen(text)]
			text = text[len(piece):]
			if !a.whitespaceOnly && !isASCII(string(piece)) {
				piece = bytes.Clone(a.normalizer.normalize(piece))
			}
			scanned, _ = a.ScanVisible(scanned[:0], piece)
			normalized, tokens = normalized+len(piece), tokens+len(scanned)
			terms, _ := a.Size()
			if err := g.verdict(normalized, tokens, terms, labels); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g Gauge) verdict(normalized, tokens, terms, labels int) error {
	count := func(n int) string { return humanize.Comma(int64(n)) }
	switch limits := g.limits; {
	case normalized > limits.NormalizedBytes:
		return fmt.Errorf("Unicode normalization expands the text past the limit of %s (normalized_bytes): split it", //nolint:staticcheck // A name.
			humanize.IBytes(uint64(limits.NormalizedBytes)))
	case tokens > limits.Tokens:
		return fmt.Errorf("the text has more than the limit of %s words (tokens): split it", count(limits.Tokens))
	case terms > limits.Terms:
		return fmt.Errorf("the text has more than the limit of %s different words (terms): split it, or leave out what is not text", count(limits.Terms))
	case labels > 0 && terms > limits.Cells/labels:
		return fmt.Errorf("the document's %s labels times its different words pass the limit of %s (cells): give it fewer labels, or use tags",
			count(labels), count(limits.Cells))
	}
	return nil
}

// pieceLen cuts text after white space if it can, and otherwise between two characters.
func pieceLen(text []byte) int {
	if len(text) <= pieceBytes {
		return len(text)
	}
	if space := bytes.LastIndexAny(text[:pieceBytes], " \t\n"); space >= 0 {
		return space + 1
	}
	end := pieceBytes
	for end > pieceBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
