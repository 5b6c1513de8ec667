package search

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

const (
	// passageLength is in characters.
	passageLength = 300
	// wordReach is how many characters a passage gives up at an end so as not to cut a word.
	wordReach = 25
	// afterTitle joins a title to its text, as in a preview.
	afterTitle = " — "
)

// marker finds passages, and reuses its buffers.
type marker struct {
	// words comes from [filter.EveryWord].
	words    *analysis.Analyzer
	patterns []filter.Pattern
	// byStem holds the places of the patterns that begin with each stem. prefixes holds those of the rest.
	byStem   map[string][]int
	prefixes []int

	// block is where stored texts are unpacked.
	block   []byte
	text    []byte
	tokens  []analysis.Token
	spans   []analysis.Span
	matches []match
	seen    []int
}

// match is where a text has a pattern. at is its place in characters.
type match struct {
	analysis.Span
	at, pattern int
}

// seek sets the patterns to mark.
func (m *marker) seek(patterns []filter.Pattern) {
	m.patterns, m.byStem, m.prefixes, m.seen = slices.Clone(patterns), map[string][]int{}, nil, make([]int, len(patterns))
	for i, pattern := range patterns {
		if len(pattern.Stems) == 1 { // That of term:café is as it was counted.
			pattern.Stems = []string{m.words.Sought(pattern.Stems[0])}
			m.patterns[i] = pattern
		}
		if pattern.Prefix {
			m.prefixes = append(m.prefixes, i)
		} else {
			m.byStem[pattern.Stems[0]] = append(m.byStem[pattern.Stems[0]], i)
		}
	}
}

// mark gives a hit the passage of its text that has the most different patterns, or else the start.
func (m *marker) mark(hit *schema.Hit, text counts.Text) {
	m.text, m.matches = m.text[:0], m.matches[:0]
	for _, part := range [][]byte{text.Title, text.Body} {
		if part = bytes.TrimSpace(part); len(part) > 0 {
			if len(m.text) > 0 {
				m.text = append(m.text, afterTitle...)
			}
			m.find(part)
			m.text = append(m.text, part...)
		}
	}
	m.words.Trim()
	start, end := m.around(m.best())
	hit.CutBefore, hit.CutAfter, hit.Passage = start > 0, end < len(m.text), []schema.Piece{}
	add := func(to int, isMatch bool) {
		if to = min(to, end); to > start {
			hit.Passage, start = append(hit.Passage, schema.Piece{Text: string(m.text[start:to]), Match: isMatch}), to
		}
	}
	for _, found := range m.matches {
		add(found.Start, false)
		if last := len(hit.Passage) - 1; last >= 0 && hit.Passage[last].Match && start < min(found.End, end) {
			// Pairs of characters overlap, and words of Japanese touch.
			start, hit.Passage = start-len(hit.Passage[last].Text), hit.Passage[:last]
		}
		add(found.End, true)
	}
	add(end, false)
}

// find notes the matches of a part that is about to join the text.
func (m *marker) find(part []byte) {
	if len(m.patterns) == 0 {
		return
	}
	m.tokens, _ = m.words.ScanVisible(m.tokens[:0], part)
	m.spans = m.spans[:0]
	for i, token := range m.tokens {
		for _, places := range [][]int{m.byStem[m.words.Term(token.Term)], m.prefixes} {
			for _, place := range places {
				if pattern := m.patterns[place]; pattern.Begins(m.words, m.tokens[i:]) {
					if len(m.spans) == 0 {
						m.spans = m.words.Locate(m.spans, part, m.tokens)
					}
					span := analysis.Span{Start: len(m.text) + m.spans[i].Start, End: len(m.text) + m.spans[i+len(pattern.Stems)-1].End}
					m.matches = append(m.matches, match{Span: span, pattern: place})
				}
			}
		}
	}
}

// best returns the stretch of matches that fits in a passage and has the most different patterns, and of those
// the most matches. Of equal ones it is the first. It is empty if there is no match.
func (m *marker) best() (stretch analysis.Span) {
	const room = passageLength - 2*wordReach
	var last match
	for i := range m.matches {
		found := &m.matches[i]
		found.at = last.at + utf8.RuneCount(m.text[last.Start:max(found.Start, last.Start)])
		last = *found
	}
	clear(m.seen)
	var most [2]int
	first, different := 0, 0
	for i, found := range m.matches {
		if m.seen[found.pattern]++; m.seen[found.pattern] == 1 {
			different++
		}
		for ; found.at-m.matches[first].at > room; first++ {
			if m.seen[m.matches[first].pattern]--; m.seen[m.matches[first].pattern] == 0 {
				different--
			}
		}
		if worth := [2]int{different, i + 1 - first}; slices.Compare(worth[:], most[:]) > 0 {
			most, stretch = worth, analysis.Span{Start: m.matches[first].Start, End: found.End}
		}
	}
	return stretch
}

// around widens a stretch to a passage, with a third of the spare room before it, and more if the text ends soon after.
func (m *marker) around(stretch analysis.Span) (start, end int) {
	stretch.End, _ = forward(m.text[:stretch.End], stretch.Start, passageLength+wordReach) // A phrase can span any amount of punctuation.
	spare := max(0, passageLength-utf8.RuneCount(m.text[stretch.Start:stretch.End]))
	_, after := forward(m.text, stretch.End, spare-spare/3)
	start, before := backward(m.text, stretch.Start, spare-after)
	end, _ = forward(m.text, stretch.End, spare-before)
	if reach, _ := forward(m.text[:stretch.Start], start, wordReach); start > 0 {
		if space := bytes.IndexFunc(m.text[start-1:reach], unicode.IsSpace); space >= 0 {
			start = stretch.Start - len(bytes.TrimLeftFunc(m.text[start-1+space:stretch.Start], unicode.IsSpace))
		}
	}
	if reach, _ := backward(m.text, end, wordReach); end < len(m.text) {
		reach = max(reach, stretch.End)
		if space := bytes.LastIndexFunc(m.text[reach:end+1], unicode.IsSpace); space >= 0 {
			end = stretch.End + len(bytes.TrimRightFunc(m.text[stretch.End:reach+space], unicode.IsSpace))
		}
	}
	return start, end
}

// forward returns the place that is up to so many characters after one, and how many that is.
func forward(text []byte, at, characters int) (place, moved int) {
	for ; moved < characters && at < len(text); moved++ {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at, moved
}

func backward(text []byte, at, characters int) (place, moved int) {
	for ; moved < characters && at > 0; moved++ {
		_, size := utf8.DecodeLastRune(text[:at])
		at -= size
	}
	return at, moved
}
