package cache

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/fqstream/fqstream/internal/guard"
)

// A file is its sections, each after its length and padded to a multiple of eight bytes, and then a CRC-32C.
// That also covers formatTag and the file's name, so a file of another format or another name fails like a damaged one.
// Numbers are in the machine's own order, as in the sections.
const (
	formatTag = "fqstream cache 1"
	wordBytes = 8
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("a file of it does not read back as it was written")
)

func padded(size int) int { return (size + wordBytes - 1) / wordBytes * wordBytes }

// sizeOf returns the size of the file that holds these sections.
func sizeOf(sections [][]byte) int {
	size := crc32.Size
	for _, section := range sections {
		size += wordBytes + padded(len(section))
	}
	return size
}

func writeSections(file io.Writer, name string, sections [][]byte) error {
	out, sum := bufio.NewWriter(file), crc32.Checksum([]byte(formatTag+name), castagnoli)
	write := func(data []byte) {
		sum = crc32.Update(sum, castagnoli, data)
		_, _ = out.Write(data) // Flush reports any failure.
	}
	for _, section := range sections {
		write(binary.NativeEndian.AppendUint64(nil, uint64(len(section))))
		write(section)
		write(make([]byte, padded(len(section))-len(section)))
	}
	write(binary.NativeEndian.AppendUint32(nil, sum))
	return out.Flush()
}

// readSections checks a mapped file, and returns its sections, which share its memory.
func readSections(data []byte, name string) (sections [][]byte, err error) {
	if len(data) < crc32.Size {
		return nil, errDamaged
	}
	// A disk that cannot read a mapped page raises a fault, which the guard turns into an error.
	err = guard.Run(func() error {
		rest, stored := data[:len(data)-crc32.Size], binary.NativeEndian.Uint32(data[len(data)-crc32.Size:])
		if crc32.Update(crc32.Checksum([]byte(formatTag+name), castagnoli), castagnoli, rest) != stored {
			return errDamaged
		}
		for len(rest) > 0 {
			size := int(binary.NativeEndian.Uint64(rest))
			sections, rest = append(sections, rest[wordBytes:][:size:size]), rest[wordBytes+padded(size):]
		}
		return nil
	})
	return sections, err
}
