package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/text/document"
)

const stdinPath = "-"

// file is one input, named by the user or found in a folder.
type file struct {
	path string
	size int64
	// stream marks what can be read only once, and so cannot be checked ahead.
	stream   bool
	inFolder bool
	// content is set for what was fetched, and is not on disk.
	content []byte
	// refused is the reason for not reading a file of a folder.
	refused error
	layout  Layout
	// The check of its start leaves the order of its dates in times, and finds the other two.
	times     document.TimeReader
	firstTime time.Time
	warnings  []string
}

// list returns the files that a path stands for.
func list(path string) ([]*file, error) {
	if path == stdinPath {
		return []*file{{path: path, stream: true}}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, openError(path, err)
	}
	if !info.IsDir() {
		return []*file{{path: path, size: info.Size(), stream: !info.Mode().IsRegular()}}, nil
	}
	files, err := walk(nil, path, []fs.FileInfo{info})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s holds no files but hidden ones: check the path", path)
	}
	return files, err
}

// walk appends a folder's files in order of name. It follows links, except
// those that lead back to the folder or one of its ancestors in the walk.
func walk(files []*file, folder string, ancestors []fs.FileInfo) ([]*file, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		found := &file{path: filepath.Join(folder, entry.Name()), inFolder: true}
		info, err := os.Stat(found.path)
		switch {
		case err != nil:
			found.refused = fmt.Errorf("the file cannot be reached: %w", err)
		case info.IsDir():
			if !isStore(found.path) && !slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
				if files, err = walk(files, found.path, append(ancestors, info)); err != nil {
					return nil, err
				}
			}
			continue
		case !info.Mode().IsRegular():
			found.refused = errors.New("a pipe or device in a folder is not read: give its own path")
		default:
			found.size = info.Size()
		}
		files = append(files, found)
	}
	return files, nil
}

// isHidden also knows what Windows, Office and macOS archives leave in folders.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		slices.Contains([]string{"__macosx", "thumbs.db", "desktop.ini"}, strings.ToLower(name))
}

// isStore reports whether a folder is an embedded broker's, which `fqstream feed .` would otherwise feed to itself.
func isStore(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "jetstream", "$G"))
	return err == nil
}

// folderLabel returns the name of the folder that holds a file.
func folderLabel(f *file) (string, error) {
	if f.stream {
		return "", fmt.Errorf("%s is in no folder: leave out --folder-labels", f.layout.File)
	}
	path, err := filepath.Abs(f.path)
	return filepath.Base(filepath.Dir(path)), err
}

func openError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s: check the path", path)
	}
	return err
}
