package columnar

import (
	"bytes"
	"errors"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/fqstream/fqstream/schema"
)

type sampleRow struct {
	id          uint32
	term, shown string
}

var (
	sampleMagic = Magic{'T', 'E', 'S', 'T'}
	sampleRows  = []sampleRow{{math.MaxUint32, "größe", ""}, {0, "", "\x00日本"}}
	sampleTable = NewTable("terms.names",
		Number(func(r *sampleRow) *uint32 { return &r.id }),
		String(func(r *sampleRow) *string { return &r.term }),
		String(func(r *sampleRow) *string { return &r.shown }))
)

func sealedSample(t *testing.T) []byte {
	t.Helper()
	data, err := Seal(sampleMagic, sampleTable.Record(sampleRows), sampleTable.Record(nil))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// rewritten sets a 32-bit field, and gives the result a valid checksum.
func rewritten(data []byte, at int, value uint32) []byte {
	data = slices.Clone(data)
	endian.PutUint32(data[at:], value)
	endian.PutUint32(data[4:], crc32.Checksum(data[8:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func TestRowsComeBackAndOutliveTheirBytes(t *testing.T) {
	data := sealedSample(t)
	tables, err := Open(sampleMagic, data, 2)
	if err != nil {
		t.Fatal(err)
	}
	clear(data)
	for i, want := range [][]sampleRow{sampleRows, {}} {
		if got, err := sampleTable.Rows(tables[i]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("table %d is %v, %v; want %v", i, got, err, want)
		}
	}
	other := NewTable("segment.removals", Number(func(row *uint64) *uint64 { return row }))
	if _, err := other.Rows(tables[0]); !errors.Is(err, ErrDamaged) {
		t.Errorf("reading a table as another kind gives %v", err)
	}
}

// The offsets are those of docs/formats.md.
func TestAnyArrowReaderCanOpenATable(t *testing.T) {
	data := sealedSample(t)
	if string(data[:4]) != "TEST" || endian.Uint32(data[12:]) != 2 || endian.Uint64(data[16:]) != uint64(len(data)) {
		t.Fatalf("the header is % x", data[:24])
	}
	reader, err := ipc.NewReader(bytes.NewReader(data[32:][:endian.Uint64(data[24:])]))
	if err != nil || !reader.Next() {
		t.Fatal("no table: ", err)
	}
	if got := reader.Record().Column(1).ValueStr(0); got != "größe" {
		t.Errorf("the first term is %q", got)
	}
}

func TestEveryFlippedBitAndEveryCutIsDamage(t *testing.T) {
	data := sealedSample(t)
	for at := range data {
		if _, err := Open(sampleMagic, data[:at], 0); !errors.Is(err, ErrDamaged) {
			t.Fatalf("the first %d bytes give %v", at, err)
		}
		for bit := range 8 {
			data[at] ^= 1 << bit
			if _, err := Open(sampleMagic, data, 0); !errors.Is(err, ErrDamaged) {
				t.Fatalf("flipping bit %d of byte %d gives %v", bit, at, err)
			}
			data[at] ^= 1 << bit
		}
	}
}

func TestWhatPassesTheChecksumIsStillChecked(t *testing.T) {
	data := sealedSample(t)
	for name, tc := range map[string]struct {
		data []byte
		want error
	}{
		"the same version":     {rewritten(data, 8, schema.EnvelopeVersion), nil},
		"a later version":      {rewritten(data, 8, schema.EnvelopeVersion+1), ErrTooNew},
		"too few tables":       {rewritten(data, 12, 1), ErrDamaged},
		"tables past the end":  {rewritten(data, 12, math.MaxUint32), ErrDamaged},
		"a length of 2^63":     {rewritten(data, 28, 1<<31), ErrDamaged},
		"a table that is cut":  {rewritten(data, 24, 16), ErrDamaged},
		"another kind's magic": {rewritten(data, 0, 0), ErrDamaged},
	} {
		if _, err := Open(sampleMagic, tc.data, 2); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %v", name, err, tc.want)
		}
	}
}
