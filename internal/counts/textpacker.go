package counts

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/guard"
)

// TextPacker makes one object of texts, which it must be given in order. The zero value is empty.
type TextPacker struct {
	rows   []textRow
	blocks []packedBlock
	// room is how many more bytes of text end the last block. If it is not positive, the next text begins another.
	room int
}

// packedBlock has either its texts, or the frame that they were compressed to.
type packedBlock struct {
	texts []Text
	frame []byte
}

// Add appends texts, and keeps them until [TextPacker.Encode].
func (k *TextPacker) Add(texts []Text) {
	for _, text := range texts {
		if k.room <= 0 {
			k.blocks, k.room = append(k.blocks, packedBlock{}), blockBytes
		}
		last := len(k.blocks) - 1
		k.blocks[last].texts = append(k.blocks[last].texts, text)
		k.rows = append(k.rows, textRow{text.Written, uint32(last), uint32(len(text.Title)), uint32(len(text.Body))})
		k.room -= len(text.Title) + len(text.Body)
	}
}

// Copy appends the texts of a part that were written at these ascending rows. A full block that loses
// none of its texts is not unpacked: compressing it again would hold up the commit that merges it.
func (k *TextPacker) Copy(part *TextPart, written []uint64) error {
	for len(written) > 0 {
		rows := part.blockRows(written[0])
		if len(rows) == 0 {
			written = written[1:]
			continue
		}
		count, _ := slices.BinarySearch(written, rows[len(rows)-1].written+1)
		wanted := written[:count]
		written = written[count:]
		if textBytes(rows) < blockBytes || !slices.EqualFunc(rows, wanted, func(r textRow, w uint64) bool { return r.written == w }) {
			texts, err := part.Select(wanted)
			if err != nil {
				return err
			}
			k.Add(texts)
			continue
		}
		for _, row := range rows {
			k.rows = append(k.rows, textRow{row.written, uint32(len(k.blocks)), row.title, row.body})
		}
		k.blocks, k.room = append(k.blocks, packedBlock{frame: slices.Clone(part.blocks[rows[0].block])}), 0
	}
	return nil
}

// Empty reports whether the packer has no text.
func (k *TextPacker) Empty() bool { return len(k.rows) == 0 }

// Encode compresses on every core, and returns the object with its description, which lacks only a name. It must not be empty.
func (k *TextPacker) Encode() ([]byte, TextEntry, error) {
	frames := make([][]byte, len(k.blocks))
	var group errgroup.Group
	for first, workers := 0, cores.Count(); first < min(workers, len(frames)); first++ {
		group.Go(guard.Func(func() error {
			var plain, packed []byte
			for i := first; i < len(frames); i += workers {
				if frames[i] = k.blocks[i].frame; frames[i] != nil {
					continue
				}
				plain = plain[:0]
				for _, text := range k.blocks[i].texts {
					plain = append(append(plain, text.Title...), text.Body...)
				}
				packed = compressor().EncodeAll(plain, packed[:0])
				frames[i] = slices.Clone(packed)
			}
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, TextEntry{}, err
	}
	data, err := columnar.Seal(textMagic, textTable.Record(k.rows), blockTable.Record(frames))
	entry := (&TextPart{rows: k.rows}).Entry()
	entry.Bytes = len(data)
	return data, entry, err
}
