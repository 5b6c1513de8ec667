package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
)

// outputFile is a file that appears whole or not at all, so that a failure leaves an earlier one as it was.
type outputFile struct {
	*os.File
	// target is empty for a pipe or a device, which is written in place.
	target string
}

// createOutput fails early, before the work whose result the file is to hold. The file has at most this mode.
func createOutput(path string, mode os.FileMode) (*outputFile, error) {
	output := &outputFile{target: path}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		output.target = resolved
	}
	name := output.target + "." + store.NewID() + ".part"
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		mode &= info.Mode().Perm()
	} else if err == nil {
		output.target, name = "", path
	}
	var err error
	if output.File, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE, mode); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; name a file in a folder that you can write to", path, err.(*os.PathError).Err) //nolint:errorlint // OpenFile returns no other.
	}
	return output, nil
}

// fill writes the file, and gives it its name once it is complete and on disk.
func (f *outputFile) fill(write func(io.Writer) error) error {
	if f.target == "" {
		return cmp.Or(writeSafely(f.File, write), f.Close())
	}
	if err := cmp.Or(write(f.File), f.Sync(), f.Close()); err != nil {
		return err
	}
	err := os.Rename(f.Name(), f.target)
	// A power cut could otherwise undo the renaming. Not every system can sync a folder.
	if folder, err := os.Open(filepath.Dir(f.target)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return err
}

// discard removes the file unless it has been filled.
func (f *outputFile) discard() {
	if _ = f.Close(); f.target != "" {
		_ = os.Remove(f.Name()) // After a rename there is nothing to remove.
	}
}

// writeSafely spells out control characters if the file is a terminal, and changes nothing elsewhere.
func writeSafely(file *os.File, write func(io.Writer) error) error {
	if render.TerminalWidth(file) == 0 {
		return write(file)
	}
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	page := render.NewPage(file)
	for line := range strings.Lines(text.String()) {
		page.Line("%s", strings.TrimRight(line, "\r\n"))
	}
	return page.Flush()
}
