package bag

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestStoredFormByHand(t *testing.T) {
	// 16·5; 16·4096 + 4·1 + 2; 16·1 + 3, then 300 as a varint.
	want := []byte{0x50, 0, 0x06, 0, 1, 0x13, 0, 0xac, 0x02}
	if got := Pack(nil, []Posting{{5, 1}, {4096, 3}, {1, 300}}); !bytes.Equal(got, want) {
		t.Errorf("got % x, want % x", got, want)
	}
}

func TestPostingsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	anySize := func() uint32 { return random.Uint32() >> random.IntN(32) }
	for range 500 {
		postings := make([]Posting, random.IntN(12))
		for i := range postings {
			postings[i] = Posting{anySize(), max(1, anySize())}
		}
		packed := Pack([]byte("kept"), postings)
		if got := Unpack(nil, packed[4:]); string(packed[:4]) != "kept" || !slices.Equal(got, postings) {
			t.Fatalf("%v came back as %v", postings, got)
		}
		if len(postings) == 0 {
			continue
		}
		if got := Unpack(nil, packed[4:len(packed)-1]); !slices.Equal(got, postings[:len(postings)-1]) {
			t.Fatalf("%v, cut off, came back as %v", postings, got)
		}
	}
}

func TestAListReadsAsItWasPacked(t *testing.T) {
	if got, want := appendHolder(appendHolder(nil, 2, 14), 4097, 70_000), (List{0x2e, 0x10, 0x1f, 4464, 1}); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	random := rand.New(rand.NewPCG(2, 0))
	anySize := func() uint32 { return random.Uint32() >> random.IntN(32) }
	for range 500 {
		var (
			list List
			want []Posting
			row  uint32
		)
		for range 1 + random.IntN(12) {
			gap, count := anySize(), max(1, anySize())
			row += gap
			list, want = appendHolder(list, gap, count), append(want, Posting{row, count})
		}
		if got := holdersOf(list); !slices.Equal(got, want) {
			t.Fatalf("%v came back as %v", want, got)
		}
	}
}

func TestMergedListsSumTheirCounts(t *testing.T) {
	merged, holders := Merge([]List{appendHolder(appendHolder(nil, 0, 9), 5000, 1), nil, appendHolder(appendHolder(nil, 0, 8), 7, 2)})
	if got, want := holdersOf(merged), []Posting{{0, 17}, {7, 2}, {5000, 1}}; !slices.Equal(got, want) || holders != 3 {
		t.Errorf("got %d holders, %v; want %v", holders, got, want)
	}
}

func holdersOf(list List) (holders []Posting) {
	for row, count := range list.All() {
		holders = append(holders, Posting{row, count})
	}
	return holders
}

func FuzzWordsComeBack(f *testing.F) {
	for _, seed := range [][2]string{
		{"model", "Models"}, {"nasa", "NASA"}, {"studi", "studies"}, {"école", "École"}, {"a", "A"}, {"", "x"},
		{"strasse", "Straße"}, {"internationalis", "Int"}, {"行く", "行った"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, term, form string) {
		packed := PackWord(nil, 200, 2, term, form)
		words := UnpackWords(nil, packed, 201)
		if len(words) != 1 || words[0].Posting != 200 || words[0].Join != 2 || string(words[0].AppendForm([]byte("a "), term)) != "a "+form {
			t.Errorf("%q of %q came back as %+v", form, term, words)
		}
		if words := UnpackWords(nil, packed, 200); len(words) > 0 {
			t.Error("a word was read that has no posting")
		}
	})
}

func TestADigestFollowsTheWordsUnseen(t *testing.T) {
	words := PackWord(PackWord(nil, 0, 0, "oak", "Oaks and more"), 1, 1, "elm", "elm")
	packed := PackDigest(words, 1<<63+5)
	if got := UnpackWords(nil, packed, 2); len(got) != 2 || Digest(packed) != 1<<63+5 || Digest(words) != 0 {
		t.Errorf("%d words, and the digests %d and %d", len(got), Digest(packed), Digest(words))
	}
}
