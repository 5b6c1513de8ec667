//go:build slow

package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestSlowSearchAndEstimatesOnJudgedCollections(t *testing.T) {
	for name, leastMAP := range map[string]float64{"med": 0.65, "cran": 0.345, "cacm": 0.33, "cisi": 0.245} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder, data := filepath.Join(os.Getenv("FQTEST_CORPORA"), name), t.TempDir()
			var (
				exact, estimated schema.Dimensions
				quality          struct{ MAP float64 }
			)
			for _, step := range []struct {
				args  []string
				reply any
			}{
				{[]string{"feed", filepath.Join(folder, "docs.jsonl.gz")}, new(schema.Header)},
				{[]string{"dimensions"}, &exact},
				{[]string{"dimensions", "--estimate"}, &estimated},
				{[]string{"eval", "search", filepath.Join(folder, "queries.jsonl"), filepath.Join(folder, "qrels.txt")}, &quality},
			} {
				program := exec.Command("fqstream", append(step.args, "--data", data, "--json")...)
				program.Stderr = t.Output()
				output, err := program.Output()
				testbed.Must(t, err)
				testbed.Must(t, json.Unmarshal(output, step.reply))
			}
			if quality.MAP < leastMAP {
				t.Errorf("MAP is %.3f, and must be at least %.3f", quality.MAP, leastMAP)
			}
			if exact.Estimated || !estimated.Estimated {
				t.Errorf("the two spectra are marked estimated: %t and %t", exact.Estimated, estimated.Estimated)
			}
			for rule, cuts := range map[string][2]int{"pl": {exact.PL, estimated.PL}, "amdl": {exact.AMDL, estimated.AMDL}, "pa": {exact.PA, estimated.PA}} {
				if cuts[0] == 0 || math.Abs(float64(cuts[1]-cuts[0])) > 0.15*float64(cuts[0]) {
					t.Errorf("%s is %d, and its estimate %d", rule, cuts[0], cuts[1])
				}
			}
		})
	}
}
