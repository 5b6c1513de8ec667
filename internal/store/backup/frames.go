package backup

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// A backup is its magic and then frames. A frame is a head, a checksum, a name, a
// body and another checksum. Each checksum is the CRC-32C of every byte before
// it in the file but the checksums, so a frame that is missing or out of place
// shows too, and no length is believed before it is checked.
const (
	magic = "FQBACKUP"
	// maxBodyBytes is far above any object that a commit writes.
	maxBodyBytes = 2 << 30
)

// The kinds of frame, in their order in a file.
const (
	kindHeader   = 'H'
	kindObject   = 'O'
	kindManifest = 'M'
)

type frameHead struct {
	Kind      byte
	NameBytes uint16
	BodyBytes uint64
}

type frame struct {
	kind byte
	name string
	body []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// frameWriter keeps its first error.
type frameWriter struct {
	out io.Writer
	sum uint32
	err error
}

func (w *frameWriter) Write(data []byte) (int, error) {
	if w.sum = crc32.Update(w.sum, castagnoli, data); w.err == nil {
		_, w.err = w.out.Write(data)
	}
	return len(data), nil
}

func (w *frameWriter) checksum() {
	if w.err == nil {
		w.err = binary.Write(w.out, binary.LittleEndian, w.sum)
	}
}

func (w *frameWriter) frame(f frame) error {
	_ = binary.Write(w, binary.LittleEndian, frameHead{f.kind, uint16(len(f.name)), uint64(len(f.body))})
	w.checksum()
	_, _ = io.WriteString(w, f.name)
	_, _ = w.Write(f.body)
	w.checksum()
	return w.err
}

type frameReader struct {
	in     io.Reader
	sum    uint32
	offset int64
}

func (r *frameReader) Read(data []byte) (int, error) {
	size, err := r.in.Read(data)
	r.sum, r.offset = crc32.Update(r.sum, castagnoli, data[:size]), r.offset+int64(size)
	return size, err
}

func (r *frameReader) checksum() error {
	want := r.sum
	var stored uint32
	if err := binary.Read(r, binary.LittleEndian, &stored); err != nil {
		return err
	}
	if r.sum = want; stored != want {
		return damaged("the checksum that ends at byte %d is wrong", r.offset)
	}
	return nil
}

func (r *frameReader) frame() (frame, error) {
	f, err := r.readFrame()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = damaged("it is cut short at byte %d", r.offset)
	}
	return f, err
}

func (r *frameReader) readFrame() (frame, error) {
	var head frameHead
	if err := binary.Read(r, binary.LittleEndian, &head); err != nil {
		return frame{}, err
	}
	if err := r.checksum(); err != nil {
		return frame{}, err
	}
	if head.BodyBytes > maxBodyBytes {
		return frame{}, damaged("the frame at byte %d claims %d bytes", r.offset, head.BodyBytes)
	}
	var content bytes.Buffer // It grows with what really comes, whatever the head says.
	if _, err := io.CopyN(&content, r, int64(head.NameBytes)+int64(head.BodyBytes)); err != nil {
		return frame{}, err
	}
	return frame{head.Kind, string(content.Next(int(head.NameBytes))), content.Bytes()}, r.checksum()
}

// end checks that nothing follows the last frame.
func (r *frameReader) end() error {
	_, err := io.ReadFull(r.in, make([]byte, 1))
	if err == nil {
		return damaged("it goes on after its end at byte %d", r.offset)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the backup is %w: %s; use another copy", columnar.ErrDamaged, fmt.Sprintf(format, args...))
}
