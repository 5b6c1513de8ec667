//go:build slow

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestSlowAutoIsAccurateOnPublicCollections(t *testing.T) {
	const worstCalibration = 0.04
	for _, tc := range []struct {
		prefix, language string
		documents        int
		leastF1          float64
	}{
		{"20news/", "en", 7532, 0.865},
		{"reuters/r8-", "en", 2189, 0.975},
		{"reuters/r52-", "en", 2568, 0.95},
		{"reuters/", "en", 3019, 0.88},
		{"ja/", "ja", 1472, 0.955},
		{"banking77/", "en", 3080, 0.905},
	} {
		t.Run(tc.prefix, func(t *testing.T) {
			t.Parallel()
			corpora, data := os.Getenv("FQTEST_CORPORA"), t.TempDir()
			run := func(args ...string) []byte {
				command := exec.CommandContext(t.Context(), "fqstream", append(args, "--json", "--data", data)...)
				command.Stderr = t.Output()
				output, err := command.Output()
				testbed.Must(t, err)
				return output
			}
			run("feed", "--language", tc.language, filepath.Join(corpora, tc.prefix+"train.jsonl.gz"))
			var r classify.Report
			testbed.Must(t, json.Unmarshal(run("eval", "categories", filepath.Join(corpora, tc.prefix+"test.jsonl.gz")), &r))
			if r.Answered != tc.documents || r.MicroF1 < tc.leastF1 || r.CalibrationError > worstCalibration {
				t.Errorf("answered %d of %d with micro-F1 %.4f, where %g is needed, and calibration error %.3f",
					r.Answered, tc.documents, r.MicroF1, tc.leastF1, r.CalibrationError)
			}
		})
	}
}
