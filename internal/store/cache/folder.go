package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Folder holds the files of one corpus. Each is named for its object, that object's contents, and its kind.
type Folder struct {
	cache *Cache
	// path is empty if the files are temporary.
	path string

	mu          sync.Mutex
	mapped      map[*mapping]struct{}
	alterations int
	// looked is when the mapped files were last checked for alterations.
	looked time.Time
	// swept is the revision at which the last sweep ran, and written says that a file has been made since.
	swept   atomic.Uint64
	written atomic.Bool
}

// Shelf returns the place for what follows from an object. digest must differ for objects whose contents do.
func (f *Folder) Shelf(object, digest string) columnar.Shelf {
	sound := f.Alterations()
	return func(name string, build func() ([][]byte, error)) (*columnar.Flat, error) {
		kind, _, _ := strings.Cut(name, ".")
		prefix := object + "~" + digest + "~"
		if flat := f.open(prefix + name + fileSuffix); flat != nil {
			return flat, nil
		}
		flat, err := columnar.OnHeap(name, build)
		if err != nil || sizeOf(flat.Sections) < f.cache.options.LeastBytes {
			return flat, err
		}
		if f.Alterations() != sound { // What was built may come from the altered file, and must not be kept.
			return nil, ErrAltered
		}
		if kind != name {
			f.remove(func(file string) bool { return strings.HasPrefix(file, prefix+kind+".") })
		}
		kept, err := f.write(prefix+name, flat.Sections)
		if err != nil {
			f.cache.warn(fmt.Errorf("cannot use the cache in %s: %w", cmp.Or(f.cache.options.Dir, os.TempDir()), err))
			return flat, nil
		}
		return kept, nil
	}
}

// open returns the sections of a file, or nil if there is no sound one.
func (f *Folder) open(name string) *columnar.Flat {
	if f.path == "" {
		return nil
	}
	path := filepath.Join(f.path, name)
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	flat, err := f.use(file, path)
	if err != nil {
		_ = os.Remove(path) // If it stays, it is only refused again.
	}
	return flat
}

// write makes a file under a name of its own, and then renames it, so that a file in use is never written to.
// It does not sync: after a power cut, the checksum tells.
func (f *Folder) write(name string, sections [][]byte) (*columnar.Flat, error) {
	if !canMap {
		return nil, errors.ErrUnsupported
	}
	f.cache.writing.Lock()
	defer f.cache.writing.Unlock()
	dir, path := cmp.Or(f.path, os.TempDir()), filepath.Join(f.path, name+fileSuffix)
	if err := cmp.Or(os.MkdirAll(dir, 0o700), f.cache.makeRoom(dir, int64(sizeOf(sections)))); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, name+"~*"+fileSuffix)
	if err != nil {
		return nil, err
	}
	if f.path == "" {
		err = os.Remove(file.Name())
	}
	if err = cmp.Or(err, writeSections(file, filepath.Base(path), sections)); err == nil && f.path != "" {
		// A sweep may have taken the name meanwhile. The file is then still good for this process.
		_ = os.Rename(file.Name(), path)
		f.written.Store(true)
	}
	if err != nil {
		_, _ = file.Close(), os.Remove(file.Name())
		return nil, err
	}
	return f.use(file, path)
}

// use maps and checks a file, and closes it once the result is unreachable, or at once if it is not sound.
func (f *Folder) use(file *os.File, path string) (*columnar.Flat, error) {
	m := &mapping{file: file, path: path}
	var (
		sections [][]byte
		err      error
	)
	if m.info, err = file.Stat(); err == nil {
		m.data, err = mapFile(file, int(m.info.Size()))
	}
	if err == nil {
		sections, err = readSections(m.data, filepath.Base(path))
	}
	if err != nil {
		m.close()
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mapped[m] = struct{}{}
	flat := &columnar.Flat{Sections: sections, Mapped: true, OnUse: func() error { return f.beforeUse(m) }}
	// The collector does not see pointers into a mapping, so the last function to use the
	// sections may still be reading them when flat is found unreachable. The delay lets it finish.
	runtime.AddCleanup(flat, func(m *mapping) { time.AfterFunc(releaseDelay, func() { f.release(m) }) }, m)
	return flat, nil
}

const releaseDelay = 30 * time.Second

func (f *Folder) release(m *mapping) {
	f.mu.Lock()
	delete(f.mapped, m)
	f.mu.Unlock()
	m.close()
}

func (f *Folder) mappings() []*mapping {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.mapped))
}

// Sweep deletes the files of objects that are no longer stored. stored lists those that are, as of this revision of the corpus.
func (f *Folder) Sweep(revision uint64, stored func() []string) {
	if f.path == "" || f.swept.Swap(revision) == revision && !f.written.Load() {
		return
	}
	f.written.Store(false)
	objects := sync.OnceValue(func() []string { return slices.Sorted(slices.Values(stored())) })
	f.remove(func(file string) bool {
		object, _, _ := strings.Cut(file, "~")
		_, found := slices.BinarySearch(objects(), object)
		return !found
	})
}

// IsEmpty reports whether the folder has no file that outlasts its process.
func (f *Folder) IsEmpty() bool { return len(list(f.path, fileSuffix)) == 0 }

func (f *Folder) remove(unwanted func(file string) bool) {
	for _, entry := range list(f.path, fileSuffix) {
		if !unwanted(entry.Name()) {
			continue
		}
		if err := os.Remove(filepath.Join(f.path, entry.Name())); !errors.Is(err, fs.ErrNotExist) {
			f.cache.warn(err)
		}
	}
}
