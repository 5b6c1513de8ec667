package counts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/guard"
)

// Text is a document's title and text, as they were sent.
type Text struct {
	// Written is the [Document.Written] of its document, which a relabel keeps.
	Written     uint64
	Title, Body []byte
}

// blockBytes is how much text is compressed together. Reading one document unpacks its whole block.
const blockBytes = 128 << 10

type textRow struct {
	written            uint64
	block, title, body uint32
}

var (
	textMagic = columnar.Magic{'F', 'Q', 'T', 'X'}

	textTable = columnar.NewTable("text.documents",
		columnar.Number(func(r *textRow) *uint64 { return &r.written }),
		columnar.Number(func(r *textRow) *uint32 { return &r.block }),
		columnar.Number(func(r *textRow) *uint32 { return &r.title }),
		columnar.Number(func(r *textRow) *uint32 { return &r.body }))
	blockTable = columnar.NewTable("text.blocks",
		columnar.Bytes(func(block *[]byte) *[]byte { return block }))

	// The options are constants, so neither of these can fail.
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(2*blockBytes), zstd.WithZeroFrames(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// EncodeTexts compresses texts on every core, and returns them as one object with its
// description, which lacks only a name. There must be at least one, and they must be in order.
func EncodeTexts(texts []Text) ([]byte, TextEntry, error) {
	entry := TextEntry{First: texts[0].Written, Last: texts[len(texts)-1].Written, Rows: len(texts)}
	rows := make([]textRow, len(texts))
	var runs [][]Text
	start, size := 0, 0
	for i, text := range texts {
		rows[i] = textRow{text.Written, uint32(len(runs)), uint32(len(text.Title)), uint32(len(text.Body))}
		if size += len(text.Title) + len(text.Body); size >= blockBytes || i == len(texts)-1 {
			runs, entry.TextBytes = append(runs, texts[start:i+1]), entry.TextBytes+size
			start, size = i+1, 0
		}
	}
	blocks := make([][]byte, len(runs))
	var group errgroup.Group
	for first, cores := 0, runtime.GOMAXPROCS(0); first < min(cores, len(runs)); first++ {
		group.Go(guard.Func(func() error {
			var plain, packed []byte
			for i := first; i < len(runs); i += cores {
				plain = plain[:0]
				for _, text := range runs[i] {
					plain = append(append(plain, text.Title...), text.Body...)
				}
				packed = compressor().EncodeAll(plain, packed[:0])
				blocks[i] = slices.Clone(packed)
			}
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, TextEntry{}, err
	}
	data, err := columnar.Seal(textMagic, textTable.Record(rows), blockTable.Record(blocks))
	entry.Bytes = len(data)
	return data, entry, err
}

// TextPart is an object of texts, still compressed. It keeps the block that it last unpacked, so each goroutine needs its own.
type TextPart struct {
	rows []textRow
	// blocks is nil once they have been moved, and moved then says where each is.
	blocks [][]byte
	moved  []*io.SectionReader
	// unpacked holds the texts of one block.
	unpacked []Text
}

// DecodeTextPart reads what [EncodeTexts] wrote.
func DecodeTextPart(data []byte) (*TextPart, error) {
	tables, err := columnar.Open(textMagic, data, 2)
	if err != nil {
		return nil, err
	}
	rows, rowsErr := textTable.Rows(tables[0])
	blocks, blocksErr := blockTable.Rows(tables[1])
	if err := errors.Join(rowsErr, blocksErr); err != nil {
		return nil, err
	}
	for i, row := range rows {
		if int(row.block) >= len(blocks) || i > 0 && (row.written <= rows[i-1].written || row.block < rows[i-1].block) {
			return nil, fmt.Errorf("%w: its rows are out of order", columnar.ErrDamaged)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%w: it has no rows", columnar.ErrDamaged)
	}
	return &TextPart{rows: rows, blocks: blocks}, nil
}

// Find returns the text that was written at this row. Later calls do not overwrite it.
func (p *TextPart) Find(written uint64) (text Text, found bool, err error) {
	if at, found := slices.BinarySearchFunc(p.unpacked, written, func(t Text, w uint64) int { return cmp.Compare(t.Written, w) }); found {
		return p.unpacked[at], true, nil
	}
	at, found := slices.BinarySearchFunc(p.rows, written, func(r textRow, w uint64) int { return cmp.Compare(r.written, w) })
	if !found {
		return Text{}, false, nil
	}
	first := p.blockStart(p.rows[at].block)
	if p.unpacked, err = p.unpack(p.rows[first:p.blockStart(p.rows[at].block+1)]); err != nil {
		return Text{}, false, err
	}
	return p.unpacked[at-first], true, nil
}

// Select returns the texts that were written at these rows, leaving out any that the part lacks.
func (p *TextPart) Select(written []uint64) ([]Text, error) {
	var texts []Text
	for _, row := range written {
		text, found, err := p.Find(row)
		if err != nil {
			return nil, err
		}
		if found {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// Entry returns the part's description, but for its name, its stored size and its removals.
func (p *TextPart) Entry() TextEntry {
	return TextEntry{First: p.rows[0].written, Last: p.rows[len(p.rows)-1].written, Rows: len(p.rows), TextBytes: textBytes(p.rows)}
}

func textBytes(rows []textRow) (size int) {
	for _, row := range rows {
		size += int(row.title) + int(row.body)
	}
	return size
}

// blockStart returns the index of a block's first row.
func (p *TextPart) blockStart(block uint32) int {
	at, _ := slices.BinarySearchFunc(p.rows, block, func(r textRow, b uint32) int { return cmp.Compare(r.block, b) })
	return at
}

// MoveBlocks frees the memory of the compressed blocks. keep stores one elsewhere, and returns a reader of it.
func (p *TextPart) MoveBlocks(keep func(block []byte) (*io.SectionReader, error)) error {
	for _, block := range p.blocks {
		kept, err := keep(block)
		if err != nil {
			return err
		}
		p.moved = append(p.moved, kept)
	}
	p.blocks = nil
	return nil
}

// Forget frees the block that was last unpacked.
func (p *TextPart) Forget() { p.unpacked = nil }

func (p *TextPart) block(number uint32) ([]byte, error) {
	if p.blocks != nil {
		return p.blocks[number], nil
	}
	block := make([]byte, p.moved[number].Size())
	_, err := p.moved[number].ReadAt(block, 0)
	return block, err
}

// unpack returns the texts of one block, given its rows.
func (p *TextPart) unpack(rows []textRow) ([]Text, error) {
	const slack = 64 // The decoder is faster with some room past its end.
	size := textBytes(rows)
	block, err := p.block(rows[0].block)
	if err != nil {
		return nil, err
	}
	plain, err := decompressor().DecodeAll(block, make([]byte, 0, size+slack))
	if err != nil || len(plain) != size {
		return nil, fmt.Errorf("%w: its block %d does not unpack to %d bytes", columnar.ErrDamaged, rows[0].block, size)
	}
	texts := make([]Text, len(rows))
	for i, row := range rows {
		texts[i] = Text{row.written, plain[:row.title], plain[row.title:][:row.body]}
		plain = plain[row.title+row.body:]
	}
	return texts, nil
}
