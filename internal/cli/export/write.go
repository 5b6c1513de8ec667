package export

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	Arrow Format = "arrow"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

type batchWriter interface {
	Write(arrow.Record) error
	Close() error
}

// Write writes the whole table, and returns its number of rows.
func (t Table) Write(ctx context.Context, to io.Writer, format Format) (rows int64, err error) {
	buffered := bufio.NewWriterSize(to, 256<<10)
	var writer batchWriter
	switch format {
	case Arrow:
		writer, err = newArrowWriter(buffered, t.schema)
	case CSV:
		writer, err = newCSVWriter(buffered, t.schema)
	default:
		writer = newJSONLWriter(buffered, t.schema)
	}
	if err != nil {
		return 0, err
	}
	for batch := range t.batches {
		if err := errors.Join(context.Cause(ctx), writer.Write(batch)); err != nil {
			return rows, err
		}
		rows += batch.NumRows()
	}
	if t.failure != nil && *t.failure != nil {
		return rows, *t.failure
	}
	if err := writer.Close(); err != nil {
		return rows, err
	}
	return rows, buffered.Flush()
}

// arrowWriter adds the end-of-stream marker that the library leaves out, which readers that take the file as a stream need.
type arrowWriter struct {
	*ipc.FileWriter
	to *positioned
}

func newArrowWriter(to io.Writer, layout *arrow.Schema) (w arrowWriter, err error) {
	w.to = &positioned{Writer: to}
	w.FileWriter, err = ipc.NewFileWriter(w.to, ipc.WithSchema(layout))
	return w, err
}

// Close puts the marker before the footer, which is followed by its length and the magic number.
func (w arrowWriter) Close() error {
	const marker = "\xff\xff\xff\xff\x00\x00\x00\x00"
	out, held := w.to.Writer, new(bytes.Buffer)
	w.to.Writer = held
	if err := w.FileWriter.Close(); err != nil {
		return err
	}
	tail, footerEnd := held.Bytes(), held.Len()-4-len(ipc.Magic)
	footer := footerEnd - int(binary.LittleEndian.Uint32(tail[footerEnd:]))
	_, err := out.Write(slices.Insert(tail, footer, []byte(marker)...))
	return err
}

// positioned lets Arrow's file writer, which seeks only to learn where it is, write to a pipe.
type positioned struct {
	io.Writer
	at int64
}

func (p *positioned) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	p.at += int64(n)
	return n, err
}

func (p *positioned) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return p.at, nil
}
