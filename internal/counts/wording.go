package counts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"sort"
	"strings"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

// Wording has every word of a part's texts in order, each as the code of its stem.
// So a phrase can be found without unpacking a text or analyzing it.
type Wording struct {
	part    *TextPart
	variant string
	// words[starts[i]:starts[i+1]] has the codes of the part's row i, as varints. A zero follows the title and the body, and is no stem's code.
	words  []byte
	starts []uint32
	// stems is in the order of their spellings.
	stems     []codedStem
	spellings []byte
	// flat holds the memory of those.
	flat *columnar.Flat
}

// codedStem is spelt spellings[start:end].
type codedStem struct{ start, end, code uint32 }

// Wording returns the part's words as an analyzer gives them. variant is a name for that analyzer's settings.
// It calls newAnalyzer, and reads every text, only if the part's shelf lacks that variant.
func (p *TextPart) Wording(ctx context.Context, variant string, newAnalyzer func() (*analysis.Analyzer, error)) (*Wording, error) {
	p.coding.Lock()
	defer p.coding.Unlock()
	if p.wording != nil && p.wording.variant == variant {
		return p.wording, nil
	}
	flat, err := p.shelf("words."+variant, func() ([][]byte, error) {
		analyzer, err := newAnalyzer()
		if err != nil {
			return nil, err
		}
		return p.codeWords(ctx, analyzer)
	})
	if err != nil {
		return nil, err
	}
	p.wording = &Wording{
		part: p, variant: variant, flat: flat, words: flat.Sections[0], starts: columnar.Items[uint32](flat.Sections[1]),
		stems: columnar.Items[codedStem](flat.Sections[2]), spellings: flat.Sections[3],
	}
	return p.wording, nil
}

// codeWords returns the sections of a [Wording]. A code is the analyzer's id plus one, so the common stems, which come early, get short ones.
func (p *TextPart) codeWords(ctx context.Context, analyzer *analysis.Analyzer) ([][]byte, error) {
	var (
		words, spellings []byte
		tokens           []analysis.Token
		starts           = []uint32{0}
	)
	for row := 0; row < len(p.rows); row = len(starts) - 1 {
		block, err := p.Block(p.rows[row].written)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, text := range block {
			for _, field := range [][]byte{text.Title, text.Body} {
				tokens, _ = analyzer.Scan(tokens[:0], field)
				for _, token := range tokens {
					words = binary.AppendUvarint(words, uint64(token.Term)+1)
				}
				words = append(words, 0)
			}
			starts = append(starts, uint32(len(words)))
		}
	}
	terms, _ := analyzer.Size()
	stems := make([]codedStem, terms)
	for id := range stems {
		start := len(spellings)
		spellings = append(spellings, analyzer.Term(uint32(id))...)
		stems[id] = codedStem{uint32(start), uint32(len(spellings)), uint32(id) + 1}
	}
	slices.SortFunc(stems, func(a, b codedStem) int { return strings.Compare(analyzer.Term(a.code-1), analyzer.Term(b.code-1)) })
	return [][]byte{words, columnar.Section(starts), columnar.Section(stems), spellings}, nil
}

// Code returns a phrase in this wording's codes, or nil if no text has one of its stems.
func (w *Wording) Code(stems []string) (phrase []byte) {
	defer runtime.KeepAlive(w)
	for _, stem := range stems {
		at, found := slices.BinarySearchFunc(w.stems, []byte(stem), func(s codedStem, wanted []byte) int {
			return bytes.Compare(w.spellings[s.start:s.end], wanted)
		})
		if !found {
			return nil
		}
		phrase = binary.AppendUvarint(phrase, uint64(w.stems[at].code))
	}
	return phrase
}

// Has reports whether the text that was written at this row has a phrase from [Wording.Code], in its title or in its body.
func (w *Wording) Has(written uint64, phrase []byte) bool {
	defer runtime.KeepAlive(w)
	rows := w.part.rows
	row := sort.Search(len(rows), func(i int) bool { return rows[i].written >= written })
	if phrase == nil || row == len(rows) || rows[row].written != written {
		return false
	}
	words := w.words[w.starts[row]:w.starts[row+1]]
	for at := 0; ; at++ {
		ahead := bytes.Index(words[at:], phrase)
		if ahead < 0 {
			return false
		}
		// After a byte with its top bit set, this would be only the end of a longer code.
		if at += ahead; at == 0 || words[at-1] < 0x80 {
			return true
		}
	}
}
