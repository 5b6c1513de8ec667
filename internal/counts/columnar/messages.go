package columnar

import (
	"io"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// messages is an [ipc.MessageReader] for a stream that is already in memory. Arrow's
// own message reader would copy each body, though each column is copied out of it anyway.
type messages struct{ rest []byte }

func (m *messages) Retain()  {}
func (m *messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	prefix := m.take(8) // A marker, then the length of the metadata.
	if prefix == nil {
		return nil, io.ErrUnexpectedEOF
	}
	meta := memory.NewBufferBytes(m.take(uint64(endian.Uint32(prefix[4:]))))
	if meta.Len() == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	body := m.take(uint64(ipc.NewMessage(meta, memory.NewBufferBytes(nil)).BodyLen()))
	if body == nil {
		return nil, io.ErrUnexpectedEOF
	}
	return ipc.NewMessage(meta, memory.NewBufferBytes(body)), nil
}

// take returns the next bytes, or nil if there are too few.
func (m *messages) take(size uint64) (taken []byte) {
	if size <= uint64(len(m.rest)) {
		taken, m.rest = m.rest[:size], m.rest[size:]
	}
	return taken
}
