package records

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The Parquet library allocates whatever a file declares, and unpacks a page to any size.
// Running out of memory cannot be caught, so the footer and the pages are measured first.

const (
	maxFooterBytes = 64 << 20
	maxPageBytes   = 256 << 20
	maxPageValues  = 16 << 20
)

// checkFooter skips through the footer, which shows that each of its lists is as long as it declares.
func checkFooter(input io.ReaderAt, size int64) error {
	var end [8]byte
	if _, err := input.ReadAt(end[:], size-8); err != nil || string(end[4:]) != "PAR1" {
		return errors.New("this is no whole Parquet file, or it is encrypted: fetch it again, or give --format")
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > min(maxFooterBytes, size-8) {
		return fmt.Errorf("the Parquet footer is damaged, or passes the limit of %s: write the file again", humanize.IBytes(maxFooterBytes))
	}
	var skipped struct {
		Version int32 `thrift:"1,optional"`
	}
	footer := bufio.NewReader(io.NewSectionReader(input, size-8-length, length))
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(footer)).Decode(&skipped); err != nil {
		return fmt.Errorf("the Parquet footer is damaged (%v): write the file again", err) //nolint:errorlint // It must not pass for the end of a gzip.
	}
	return nil
}

// pageHeader has the sizes in Parquet's PageHeader.
type pageHeader struct {
	Unpacked   int32      `thrift:"2,required"`
	Packed     int32      `thrift:"3,required"`
	Data       pageValues `thrift:"5,optional"`
	Dictionary pageValues `thrift:"7,optional"`
	DataV2     struct {
		Count       int32             `thrift:"1,optional"`
		Definitions int32             `thrift:"5,optional"`
		Repetitions int32             `thrift:"6,optional"`
		IsPacked    thrift.Null[bool] `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

type pageValues struct {
	Count int32 `thrift:"1,optional"`
}

func checkPages(input io.ReaderAt, chunk *format.ColumnMetaData) error {
	pages := bufio.NewReader(io.NewSectionReader(input, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize))
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var packed bytes.Buffer
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var h pageHeader
		if err := decoder.Decode(&h); err != nil {
			return err
		}
		if max(uint32(h.Unpacked), uint32(h.Packed)) > maxPageBytes || max(uint32(h.Data.Count), uint32(h.Dictionary.Count), uint32(h.DataV2.Count)) > maxPageValues {
			return fmt.Errorf("a page expands past the limit of %s or %s values", humanize.IBytes(maxPageBytes), humanize.Comma(maxPageValues))
		}
		packed.Reset()
		if _, err := io.CopyN(&packed, pages, int64(h.Packed)); err != nil {
			return err
		}
		packed.Next(max(0, int(h.DataV2.Definitions)+int(h.DataV2.Repetitions))) // These levels are never compressed.
		if isPacked, said := h.DataV2.IsPacked.Get(); said && !isPacked || packed.Len() == 0 {
			continue
		}
		if size, err := unpackedSize(chunk.Codec, &packed, int64(h.Unpacked)); err != nil {
			return err
		} else if size > int64(h.Unpacked) {
			return errors.New("a page expands past the size that it declares")
		}
	}
}

// unpackedSize measures a page, but gives up just past the limit.
func unpackedSize(codec format.CompressionCodec, packed *bytes.Buffer, limit int64) (int64, error) {
	var unpacked io.Reader
	switch codec {
	case format.Uncompressed:
		return 0, nil
	case format.Snappy:
		size, err := snappy.DecodedLen(packed.Bytes())
		return int64(size), err
	case format.Lz4Raw:
		size, err := lz4.UncompressBlock(packed.Bytes(), make([]byte, limit))
		return int64(size), err
	case format.Brotli:
		unpacked = brotli.NewReader(packed)
	case format.Gzip:
		reader, err := gzip.NewReader(packed)
		if err != nil {
			return 0, err
		}
		unpacked = reader
	case format.Zstd:
		reader, err := zstd.NewReader(bytes.NewReader(packed.Bytes()), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxPageBytes))
		if err != nil {
			return 0, err
		}
		defer reader.Close()
		unpacked = reader
	default:
		return 0, fmt.Errorf("its compression, %s, is not supported", codec)
	}
	return io.Copy(io.Discard, io.LimitReader(unpacked, limit+1))
}
