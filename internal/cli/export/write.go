package export

import (
	"bufio"
	"context"
	"errors"
	"io"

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
		writer, err = ipc.NewFileWriter(&positioned{Writer: buffered}, ipc.WithSchema(t.schema))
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
	if err := writer.Close(); err != nil {
		return rows, err
	}
	return rows, buffered.Flush()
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
