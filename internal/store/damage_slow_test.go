//go:build slow

package store_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

var damageSeed = flag.Uint64("seed", 1, "chooses where each file is cut, and which bit is flipped")

// Whatever befalls one file, the result is the right answer or a named fault, and never a deletion.
func TestSlowEachFileIsDamagedInTurn(t *testing.T) {
	sound, random := newFolder(t, 1), rand.New(rand.NewPCG(*damageSeed, 0))
	for _, path := range slices.Concat(sound.files("*/meta.*"), sound.files("*/msgs/*")) {
		name, _ := filepath.Rel(sound.dir, path)
		data, err := os.ReadFile(path)
		testbed.Must(t, err)
		if len(data) == 0 || strings.Contains(name, "_other_") {
			continue
		}
		flipped := slices.Clone(data)
		flipped[random.IntN(len(data))] ^= 1 << random.IntN(8)
		for how, damaged := range map[string][]byte{"emptied": nil, "cut": data[:random.IntN(len(data))], "flipped": flipped} {
			t.Run(strings.Replace(name[strings.Index(name, "streams/"):], sound.incarnation, "", 1)+"/"+how, func(t *testing.T) {
				t.Parallel()
				f := sound.copy(t)
				testbed.Must(t, os.WriteFile(filepath.Join(f.dir, name), damaged, 0o600))
				f.survive(name)
			})
		}
	}
}

func (f *folder) survive(file string) {
	f.open()
	before := f.storedMessages()
	f.serve()
	fault := f.fault(f.log)
	if !strings.Contains(file, "FQ_CORPORA") {
		f.expectOtherServed()
	}
	f.close() // Stopping is when a command deletes what it takes to be unused.
	if fault == "" {
		return
	}
	f.open()
	defer f.close()
	after := f.storedMessages()
	if gone := slices.DeleteFunc(before, func(message string) bool { return slices.Contains(after, message) }); len(gone) > 0 {
		f.t.Fatalf("%v were deleted after: %s", gone, fault)
	}
	f.serve()
	holds := func(role string) bool { return strings.Contains(file, role+"/msgs/") }
	switch {
	case holds("DOCS"):
		f.repair(1, nil)
	case holds("SEGMENTS"), holds("TERMS"):
		// What repair can save depends on which objects were hit. It must own up to the rest.
		report, err := f.env.Catalog.Repair(f.t.Context(), "news", nil)
		if errors.Is(err, columnar.ErrDamaged) {
			return
		}
		testbed.Must(f.t, err)
		const committed = 4
		f.log = slices.Delete(f.log, committed-int(report.LostMessages), committed)
		f.repair(0, nil)
	default:
		f.repair(0, nil)
	}
}
