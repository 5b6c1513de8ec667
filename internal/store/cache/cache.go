// Package cache keeps copies of stored objects, and what is derived from them, in local files that it maps into memory.
// The system then decides how much of a corpus is in memory. The broker stays the only truth: a file that is
// missing or damaged is made again, and what cannot be written stays on the heap.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/store/space"
)

// The cache touches only the folders and files that are named in this way, so its folder may hold other things too.
const folderSuffix, fileSuffix = ".fqcorpus", ".fqcache"

// LeastBytes is the usual size below which a file is not worth its making, since small objects are soon merged.
const LeastBytes = 64 << 10

// Options say where a cache is, and how large it may grow.
type Options struct {
	// Dir is the folder. If it is empty, the cache uses temporary files that have no names, and nothing outlasts the process.
	Dir string
	// MaxBytes bounds the files. In any case they take no more than the free space that they leave on their disk.
	MaxBytes int64
	// LeastBytes is the size below which things stay on the heap.
	LeastBytes int
	// Warn, if set, hears why something had to stay on the heap, at most once an hour.
	Warn func(error)
}

// Cache is one process's view of a cache. Several processes may share a folder.
type Cache struct {
	options Options

	mu      sync.Mutex
	folders map[string]*Folder
	warned  time.Time
	// writing is held from the finding of room until that is filled.
	writing sync.Mutex
}

// New returns a cache. It touches no disk until something is kept.
func New(options Options) *Cache { return &Cache{options: options, folders: map[string]*Folder{}} }

// Temporary returns a cache that keeps nothing for later.
func Temporary() *Cache { return New(Options{LeastBytes: LeastBytes}) }

// Folder returns the part of the cache that belongs to one incarnation of a corpus.
func (c *Cache) Folder(name string) *Folder {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.folders[name] == nil {
		c.folders[name] = &Folder{cache: c, mapped: map[*mapping]struct{}{}}
		if c.options.Dir != "" {
			c.folders[name].path = filepath.Join(c.options.Dir, name+folderSuffix)
		}
	}
	return c.folders[name]
}

// Forget deletes the folders whose corpora are gone.
func (c *Cache) Forget(gone func(name string) bool) {
	c.mu.Lock()
	for name := range c.folders {
		if gone(name) {
			delete(c.folders, name)
		}
	}
	c.mu.Unlock()
	for _, folder := range list(c.options.Dir, folderSuffix) {
		if gone(strings.TrimSuffix(folder.Name(), folderSuffix)) {
			c.warn(os.RemoveAll(filepath.Join(c.options.Dir, folder.Name())))
		}
	}
}

// list returns the entries of a folder whose names end in a suffix. A folder that cannot be read has none.
func list(dir, suffix string) []fs.DirEntry {
	entries, _ := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasSuffix(entry.Name(), suffix) })
}

func (c *Cache) warn(err error) {
	if err == nil || errors.Is(err, errors.ErrUnsupported) || c.options.Warn == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.warned) > time.Hour {
		c.warned = time.Now()
		c.options.Warn(err)
	}
}

// makeRoom deletes the oldest files that this process is not reading, until one of this size fits in dir.
func (c *Cache) makeRoom(dir string, size int64) error {
	// This much of the disk is left alone, since an embedded broker's store is usually on it too.
	const reserveBytes = 256 << 20
	used, spare := c.survey()
	limit := c.options.MaxBytes
	if free, known := space.Free(dir); known {
		if half := (used + int64(free) - reserveBytes) / 2; limit == 0 || half < limit {
			limit = half
		}
	} else if limit == 0 {
		return nil
	}
	if size > limit {
		spare = nil // Deleting all of them would not help.
	}
	for ; used+size > limit; spare = spare[1:] {
		if len(spare) == 0 {
			return fmt.Errorf("it is full, at %s", humanize.IBytes(uint64(used)))
		}
		if os.Remove(spare[0].path) == nil {
			used -= spare[0].Size()
		}
	}
	return nil
}

type spareFile struct {
	fs.FileInfo
	path string
}

// survey returns how many bytes the cache takes, and the files that may go, oldest first.
// A mapped file takes its space until it is let go, even if it has been deleted.
func (c *Cache) survey() (used int64, spare []spareFile) {
	inUse := map[string][]fs.FileInfo{}
	c.mu.Lock()
	for _, folder := range c.folders {
		for _, m := range folder.mappings() {
			if !slices.ContainsFunc(inUse[m.path], func(other fs.FileInfo) bool { return os.SameFile(m.info, other) }) {
				inUse[m.path], used = append(inUse[m.path], m.info), used+m.info.Size()
			}
		}
	}
	c.mu.Unlock()
	for _, folder := range list(c.options.Dir, folderSuffix) {
		dir := filepath.Join(c.options.Dir, folder.Name())
		for _, entry := range list(dir, fileSuffix) {
			info, err := entry.Info()
			path := filepath.Join(dir, entry.Name())
			if err == nil && !slices.ContainsFunc(inUse[path], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				used, spare = used+info.Size(), append(spare, spareFile{info, path})
			}
		}
	}
	slices.SortFunc(spare, func(a, b spareFile) int { return a.ModTime().Compare(b.ModTime()) })
	return used, spare
}
