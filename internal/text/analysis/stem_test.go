package analysis

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSkippingByEndingChangesNoStem(t *testing.T) {
	quick := stemmers["en"]
	thorough := stemmer{snowball: quick.snowball}
	pieces := strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z ' 7 é gener at ion al iz ing ed ly ness ful ous iv ent ism er ic")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var word string
		for range 1 + random.IntN(6) {
			word += pieces[random.IntN(len(pieces))]
		}
		if got, want := quick.stem(word), thorough.stem(word); got != want {
			t.Fatalf("%q gives %q, and Snowball alone gives %q", word, got, want)
		}
	}
}
