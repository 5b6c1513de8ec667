package categories

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// The files are fits to these corpora, as the format first wrote them. Never write them again: they also freeze
// the hashes of the features. The first release's format is tested in cmd/fqstream/testdata/script/releases.txtar.
func TestStoredModelsKeepTheirMeaning(t *testing.T) {
	wording, latent := englishCorpus(t), newCorpus(t)
	wording.commit(tickets()...)
	labelled, others := fewLabels(rand.New(rand.NewPCG(1, 2)))
	latent.texts = nil
	latent.commit(append(labelled, others...)...)

	// The counts of the labelled documents can answer none of these.
	for file, tc := range map[string]struct {
		*corpus
		want map[string]string
	}{
		"classifier-3-wording.bin": {wording, map[string]string{
			"it is working": "praise", "it is not working": "fault", "euros into dollars": "sell", "dollars into euros": "buy", "cancelattion": "close",
		}},
		"classifier-3-latent.bin": {latent, map[string]string{"s0-20 s0-30": "0", "s1-20 s1-30": "1", "s2-20 s2-30": "2"}},
	} {
		data, err := os.ReadFile(filepath.Join("testdata", file))
		testbed.Must(t, err)
		model, err := Decode(data)
		testbed.Must(t, err)
		if model.Stale(tc.snapshot) {
			t.Errorf("%s is stale", file)
		}
		for text, want := range tc.want {
			if got := tc.classify(model, "auto", text); got.Predicted[0] != want {
				t.Errorf("%s gives %q %+v, want %s", file, text, got.Verdict, want)
			}
		}
	}
}
