package cache

import (
	"io/fs"
	"os"
	"time"
)

// mapping is a file in use. It stays open, so that a change shows even if the file has since lost its name.
type mapping struct {
	file *os.File
	path string
	info fs.FileInfo
	data []byte

	// The folder's lock guards these. used is when [columnar.Flat.Use] was last called, if it ever was.
	used, looked time.Time
}

func (m *mapping) changed() bool {
	now, err := m.file.Stat()
	return err != nil || now.Size() != m.info.Size() || !now.ModTime().Equal(m.info.ModTime())
}

func (m *mapping) close() {
	if m.data != nil {
		_ = unmap(m.data) // Neither fails for what was opened, and nothing could be done if one did.
	}
	_ = m.file.Close()
}
