// Package columnar turns Go rows into Arrow tables and back, and wraps tables in
// a checksummed envelope. Arrow's reader trusts its input, and one wrong byte can
// make it allocate gigabytes, so it sees nothing that has not passed the checksum.
package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/util"

	"github.com/fqstream/fqstream/schema"
)

// ErrDamaged marks bytes that are not what a writer of this format wrote.
var ErrDamaged = errors.New("damaged")

// ErrTooNew marks data in a format that a later release wrote.
var ErrTooNew = errors.New("written by a newer fqstream; upgrade this one")

// Magic is the first four bytes of an envelope, and says what it holds.
type Magic [4]byte

// An envelope begins with its magic, a CRC-32C of all that follows the CRC,
// the version, the number of tables and the whole length. All are little-endian.
const (
	checksumAt = 4
	versionAt  = 8
	tablesAt   = 12
	lengthAt   = 16
	headerSize = 24
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	endian     = binary.LittleEndian
)

// Seal writes the tables, each as a length and an Arrow IPC stream, in one envelope.
func Seal(magic Magic, tables ...arrow.Record) ([]byte, error) {
	const framingBytes = 2048
	size := headerSize
	for _, table := range tables {
		size += int(util.TotalRecordSize(table)) + framingBytes
	}
	out := bytes.NewBuffer(make([]byte, headerSize, size))
	for _, table := range tables {
		lengthAt := out.Len()
		out.Write(make([]byte, 8))
		writer := ipc.NewWriter(out, ipc.WithSchema(table.Schema()))
		if err := errors.Join(writer.Write(table), writer.Close()); err != nil {
			return nil, fmt.Errorf("write Arrow table: %w", err)
		}
		endian.PutUint64(out.Bytes()[lengthAt:], uint64(out.Len()-lengthAt-8))
	}
	data := out.Bytes()
	copy(data, magic[:])
	endian.PutUint32(data[versionAt:], schema.EnvelopeVersion)
	endian.PutUint32(data[tablesAt:], uint32(len(tables)))
	endian.PutUint64(data[lengthAt:], uint64(len(data)))
	endian.PutUint32(data[checksumAt:], crc32.Checksum(data[versionAt:], castagnoli))
	return data, nil
}

// Open checks an envelope, and returns its tables, of which it must hold at
// least atLeast. The tables keep no reference to data.
func Open(magic Magic, data []byte, atLeast int) ([]arrow.Record, error) {
	if err := checkHeader(magic, data); err != nil {
		return nil, err
	}
	var tables []arrow.Record
	rest := data[headerSize:]
	for range endian.Uint32(data[tablesAt:]) {
		if len(rest) < 8 || endian.Uint64(rest) > uint64(len(rest)-8) {
			return nil, fmt.Errorf("%w: table %d passes the end", ErrDamaged, len(tables))
		}
		end := 8 + endian.Uint64(rest)
		table, err := readTable(rest[8:end])
		if err != nil {
			return nil, fmt.Errorf("%w: table %d: %w", ErrDamaged, len(tables), err)
		}
		tables, rest = append(tables, table), rest[end:]
	}
	if len(tables) < atLeast {
		return nil, fmt.Errorf("%w: it holds %d tables, not %d", ErrDamaged, len(tables), atLeast)
	}
	return tables, nil
}

func checkHeader(magic Magic, data []byte) error {
	if len(data) < headerSize || Magic(data) != magic {
		return fmt.Errorf("%w: it does not begin with a %s header", ErrDamaged, magic[:])
	}
	if length := endian.Uint64(data[lengthAt:]); length != uint64(len(data)) {
		return fmt.Errorf("%w: it is %d bytes long, and should be %d", ErrDamaged, len(data), length)
	}
	if got, want := crc32.Checksum(data[versionAt:], castagnoli), endian.Uint32(data[checksumAt:]); got != want {
		return fmt.Errorf("%w: its checksum is %08x, and should be %08x", ErrDamaged, got, want)
	}
	if version := endian.Uint32(data[versionAt:]); version > schema.EnvelopeVersion {
		return fmt.Errorf("format version %d was %w", version, ErrTooNew)
	}
	return nil
}

func readTable(stream []byte) (arrow.Record, error) {
	reader, err := ipc.NewReaderFromMessageReader(&messages{stream})
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	table, err := reader.Read()
	if err != nil {
		return nil, err
	}
	table.Retain()
	return table, nil
}
