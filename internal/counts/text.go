package counts

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Text is a document's title and text, as they were sent.
type Text struct {
	// Written is the [Document.Written] of its document, which a relabel keeps.
	Written     uint64
	Title, Body []byte
}

// blockBytes is how much text is compressed together. Reading one document unpacks its whole block.
const blockBytes = 16 << 10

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

// TextPart is an immutable object of texts, still compressed.
type TextPart struct {
	rows   []textRow
	blocks [][]byte
	// flat is nil unless the part came from a shelf. The rows and blocks last as long as it is held.
	flat  *columnar.Flat
	shelf columnar.Shelf

	coding  sync.Mutex
	wording *Wording
}

// ShelvedTextPart returns a part that is kept on a shelf. It calls load only if the shelf lacks it.
func ShelvedTextPart(shelf columnar.Shelf, load func() (*TextPart, error)) (*TextPart, error) {
	flat, err := shelf("blocks", func() ([][]byte, error) {
		loaded, err := load()
		if err != nil {
			return nil, err
		}
		return append([][]byte{columnar.Section(loaded.rows)}, loaded.blocks...), nil
	})
	if err != nil {
		return nil, err
	}
	return &TextPart{rows: columnar.Items[textRow](flat.Sections[0]), blocks: flat.Sections[1:], flat: flat, shelf: shelf}, nil
}

// Mapped reports whether the part is outside the heap.
func (p *TextPart) Mapped() bool { return p.flat != nil && p.flat.Mapped }

// Use must be called by each piece of work that is about to read the part. See [columnar.Flat.Use].
func (p *TextPart) Use() error { return p.flat.Use() }

// DecodeTextPart reads what [TextPacker.Encode] wrote.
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
	return &TextPart{rows: rows, blocks: blocks, shelf: columnar.OnHeap}, nil
}

// TextBlock is the texts that were compressed together, in order. They share no memory with their part.
type TextBlock []Text

// Find returns the text that was written at this row.
func (b TextBlock) Find(written uint64) (text Text, found bool) {
	if at, found := slices.BinarySearchFunc(b, written, func(t Text, w uint64) int { return cmp.Compare(t.Written, w) }); found {
		return b[at], true
	}
	return Text{}, false
}

// Block unpacks the block that has the text written at this row. It is empty if the part lacks that text.
func (p *TextPart) Block(written uint64) (TextBlock, error) { return p.BlockIn(nil, written) }

// BlockIn is [TextPart.Block], but writes over a buffer unless that is nil.
func (p *TextPart) BlockIn(buffer *[]byte, written uint64) (TextBlock, error) {
	return p.unpack(cmp.Or(buffer, new([]byte)), p.blockRows(written))
}

// BlockBytes returns the size of what [TextPart.Block] would.
func (p *TextPart) BlockBytes(written uint64) int { return textBytes(p.blockRows(written)) }

func (p *TextPart) blockRows(written uint64) []textRow {
	at, found := slices.BinarySearchFunc(p.rows, written, func(r textRow, w uint64) int { return cmp.Compare(r.written, w) })
	if !found {
		return nil
	}
	return p.rows[p.blockStart(p.rows[at].block):p.blockStart(p.rows[at].block+1)]
}

// Select returns the texts that were written at these rows, leaving out any that the part lacks.
func (p *TextPart) Select(written []uint64) (texts []Text, err error) {
	var block TextBlock
	for _, row := range written {
		if _, found := block.Find(row); !found {
			if block, err = p.Block(row); err != nil {
				return nil, err
			}
		}
		if text, found := block.Find(row); found {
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

// unpack returns the texts of one block, given its rows.
func (p *TextPart) unpack(buffer *[]byte, rows []textRow) (TextBlock, error) {
	const slack = 64 // The decoder is faster with some room past its end.
	if len(rows) == 0 {
		return nil, nil
	}
	defer runtime.KeepAlive(p)
	size := textBytes(rows)
	*buffer = slices.Grow((*buffer)[:0], size+slack)
	plain, err := decompressor().DecodeAll(p.blocks[rows[0].block], (*buffer)[:0:size+slack])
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
