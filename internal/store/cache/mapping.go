package cache

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

// mapping is a file in use. It stays open, so that a change shows even if the file has since lost its name.
type mapping struct {
	file *os.File
	path string
	info fs.FileInfo
	data []byte

	mu sync.Mutex
	// used is when [columnar.Flat.Use] was last called, if it ever was.
	used time.Time
}

func (m *mapping) markUsed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used = time.Now()
}

func (m *mapping) idleSince(since time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.used.IsZero() && m.used.Before(since)
}

func (m *mapping) close() {
	if m.data != nil {
		_ = unmap(m.data) // Neither fails for what was opened, and nothing could be done if one did.
	}
	_ = m.file.Close()
}
