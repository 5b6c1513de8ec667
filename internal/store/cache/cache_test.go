//go:build unix

package cache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

var sections = [][]byte{[]byte("odd"), {}, bytes.Repeat([]byte("sixteen bytes..."), 100)}

// keep gets the sections from a shelf, and reports whether it had to build them.
func keep(t *testing.T, shelf columnar.Shelf, name string) (flat *columnar.Flat, built bool) {
	t.Helper()
	flat, err := shelf(name, func() ([][]byte, error) {
		built = true
		return sections, nil
	})
	if err != nil || !reflect.DeepEqual(flat.Sections, sections) {
		t.Fatalf("%s gave %v and %v", name, flat, err)
	}
	return flat, built
}

// shelfIn returns an object's shelf as a process that has just started sees it.
func shelfIn(options Options, object string) columnar.Shelf {
	return New(options).Folder("news").Shelf(object, "digest")
}

func files(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	must(t, err)
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileIsMadeOnceForItsContents(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	for start, want := range []bool{true, false} {
		if flat, built := keep(t, shelfIn(options, "1-1"), "rows"); built != want || !flat.Mapped {
			t.Errorf("start %d: built is %t, and mapped %t", start, built, flat.Mapped)
		}
	}
	if _, built := keep(t, New(options).Folder("news").Shelf("1-1", "other"), "rows"); !built {
		t.Error("another object of the same name was taken for this one")
	}
}

func TestEveryDamageToAFileCostsOnlyItsMaking(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	keep(t, shelfIn(options, "1-2"), "rows")
	other, err := os.ReadFile(files(t, options.Dir)[0])
	must(t, err)
	keep(t, shelfIn(options, "1-1"), "rows")
	path := files(t, options.Dir)[0]
	sound, err := os.ReadFile(path)
	must(t, err)
	damaged := [][]byte{nil, sound[:3], sound[:len(sound)-1], append(bytes.Clone(sound), 0), make([]byte, len(sound)), other}
	for at := 0; at < len(sound); at += 13 {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		damaged = append(damaged, flipped)
	}
	for i, data := range damaged {
		must(t, errors.Join(os.Remove(path), os.WriteFile(path, data, 0o600)))
		if _, built := keep(t, shelfIn(options, "1-1"), "rows"); !built {
			t.Fatalf("damage %d passed for sound", i)
		}
	}
}

func TestWhatCannotBeWrittenStaysOnTheHeap(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(notAFolder, nil, 0o600))
	for cause, options := range map[string]Options{"not a directory": {Dir: notAFolder}, "it is full": {Dir: t.TempDir(), MaxBytes: 100}} {
		var warnings []string
		options.Warn = func(err error) { warnings = append(warnings, err.Error()) }
		shelf := shelfIn(options, "1-1")
		keep(t, shelf, "lists")
		if flat, _ := keep(t, shelf, "rows"); flat.Mapped || len(warnings) != 1 || !strings.Contains(warnings[0], cause) {
			t.Errorf("%s: mapped is %t, with the warnings %q", cause, flat.Mapped, warnings)
		}
	}
}

func TestTheOldestUnusedFileMakesRoom(t *testing.T) {
	options := Options{Dir: t.TempDir(), MaxBytes: int64(2 * sizeOf(sections))}
	keep(t, shelfIn(options, "1-1"), "rows")
	keep(t, shelfIn(options, "1-2"), "rows")
	must(t, os.Chtimes(files(t, options.Dir)[1], time.Time{}, time.Now().Add(-time.Hour)))
	folder := New(options).Folder("news")
	third, _ := keep(t, folder.Shelf("1-3", "digest"), "rows")
	first, built := keep(t, folder.Shelf("1-1", "digest"), "rows")
	fourth, _ := keep(t, folder.Shelf("1-4", "digest"), "rows")
	if !third.Mapped || built || fourth.Mapped || len(files(t, options.Dir)) != 2 {
		t.Errorf("the third is mapped: %t; the first was built again: %t; the fourth is mapped: %t; the files are %q", third.Mapped, built, fourth.Mapped, files(t, options.Dir))
	}
	runtime.KeepAlive(first)
}

func TestOnlyFilesOfStoredObjectsAndOfTheLastVariantStay(t *testing.T) {
	dir := t.TempDir()
	cache := New(Options{Dir: dir})
	folder := cache.Folder("news")
	keep(t, folder.Shelf("1-1", "d"), "rows")
	keep(t, cache.Folder("dropped").Shelf("1-2", "d"), "rows")
	for _, name := range []string{"rows", "vectors.old", "vectors.new"} {
		keep(t, folder.Shelf("1-2", "d"), name)
	}
	must(t, errors.Join(os.Mkdir(filepath.Join(dir, "photos"), 0o700), os.WriteFile(filepath.Join(dir, "photos", "cat"), nil, 0o600)))
	folder.Sweep(1, func() []string { return []string{"1-2"} })
	keep(t, folder.Shelf("1-1", "d"), "rows") // By a reader that was slow.
	folder.Sweep(1, func() []string { return []string{"1-2"} })
	cache.Forget(func(name string) bool { return name != "news" })
	var left []string
	for _, path := range files(t, dir) {
		left = append(left, filepath.Base(path))
	}
	if want := []string{"1-2~d~rows.fqcache", "1-2~d~vectors.new.fqcache", "cat"}; !reflect.DeepEqual(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestAFileInUseMayBeDeletedButNotChanged(t *testing.T) {
	dir := t.TempDir()
	folder := New(Options{Dir: dir}).Folder("news")
	shelf := folder.Shelf("1-1", "digest")
	deleted, _ := keep(t, shelf, "rows")
	must(t, os.RemoveAll(dir))
	if !reflect.DeepEqual(deleted.Sections, sections) || folder.Alterations() != 0 {
		t.Error("deleting the folder harmed its reader")
	}
	changed, _ := keep(t, shelf, "rows")
	must(t, os.Truncate(files(t, dir)[0], 0))
	_, err := shelf("lists", func() ([][]byte, error) { return sections, nil })
	if folder.Alterations() != 1 || !errors.Is(err, ErrAltered) {
		t.Errorf("%d alterations are known, and deriving from the file gave %v", folder.Alterations(), err)
	}
	runtime.KeepAlive(changed)
}

func TestASeldomReadFileIsCheckedByTheWorkThatReadsIt(t *testing.T) {
	dir := t.TempDir()
	folder := New(Options{Dir: dir}).Folder("news")
	flat, _ := keep(t, folder.Shelf("1-1", "digest"), "blocks")
	began := time.Now()
	must(t, flat.Use())
	must(t, os.Truncate(files(t, dir)[0], 0))
	if folder.AlterationsFor(time.Now().Add(time.Second)) != 0 {
		t.Error("work that did not read the file looked at it")
	}
	if folder.AlterationsFor(began) != 1 || !errors.Is(flat.Use(), ErrAltered) {
		t.Error("work that read the file missed its change")
	}

	must(t, os.RemoveAll(dir))
	flat, _ = keep(t, folder.Shelf("1-2", "digest"), "blocks")
	must(t, os.Truncate(files(t, dir)[0], 0))
	if err := flat.Use(); !errors.Is(err, ErrAltered) || folder.KnownAlterations() != 2 {
		t.Errorf("work that was about to read a changed file was told %v", err)
	}
}

func TestATemporaryCacheLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	flat, _ := keep(t, shelfIn(Options{}, "1-1"), "rows")
	if left, err := os.ReadDir(dir); !flat.Mapped || len(left) > 0 || err != nil {
		t.Errorf("mapped is %t, and %v is left: %v", flat.Mapped, left, err)
	}
}
