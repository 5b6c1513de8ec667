package counts_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestAMergeKeepsJustTheWantedTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var (
		merged counts.TextPacker
		every  []uint64
		want   []counts.Text
	)
	for _, size := range []int{300, 1, 2, 90, 300, 5} {
		var (
			texts  []counts.Text
			wanted []uint64
		)
		for range size {
			written := uint64(len(every))
			text := counts.Text{Written: written, Body: bytes.Repeat(fmt.Append(nil, written, " "), random.IntN(600))}
			if every = append(every, written); random.IntN(50) > 0 { // Otherwise its text was lost, though it may be wanted.
				texts = append(texts, text)
			}
			if random.IntN(30) > 0 {
				if wanted = append(wanted, written); len(texts) > 0 && texts[len(texts)-1].Written == written {
					want = append(want, text)
				}
			}
		}
		testbed.Must(t, merged.Copy(partOf(t, texts), wanted))
	}
	data, entry, err := merged.Encode()
	testbed.Must(t, err)
	part, err := counts.DecodeTextPart(data)
	testbed.Must(t, err)
	got, err := part.Select(every)
	same := func(a, b counts.Text) bool { return a.Written == b.Written && bytes.Equal(a.Body, b.Body) }
	if testbed.Must(t, err); !slices.EqualFunc(got, want, same) || entry.Rows != len(want) {
		t.Errorf("it has %d texts and says %d; want %d, or they differ", len(got), entry.Rows, len(want))
	}
}
