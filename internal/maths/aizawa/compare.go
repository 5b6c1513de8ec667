package aizawa

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// FrequencyClass compares the two measures over the terms of one frequency.
type FrequencyClass struct {
	Frequency                                    uint64
	Terms                                        int
	MeanTFIDF, MeanTFKLI, TotalTFIDF, TotalTFKLI float64
	Correlation                                  float64
}

// Compare returns the paper's Figure 2 for terms with these frequencies and
// scores: both measures by frequency, the lowest first, and their correlation over all terms.
func Compare(frequencies []uint64, tfidf, tfkli []float64) (classes []FrequencyClass, overall float64) {
	type scores struct{ tfidf, tfkli []float64 }
	byFrequency := map[uint64]*scores{}
	for i, frequency := range frequencies {
		class := byFrequency[frequency]
		if class == nil {
			class = new(scores)
			byFrequency[frequency] = class
		}
		class.tfidf, class.tfkli = append(class.tfidf, tfidf[i]), append(class.tfkli, tfkli[i])
	}
	for _, frequency := range slices.Sorted(maps.Keys(byFrequency)) {
		class := byFrequency[frequency]
		terms, totalTFIDF, totalTFKLI := len(class.tfidf), floats.Sum(class.tfidf), floats.Sum(class.tfkli)
		classes = append(classes, FrequencyClass{
			Frequency: frequency, Terms: terms, TotalTFIDF: totalTFIDF, TotalTFKLI: totalTFKLI,
			MeanTFIDF: totalTFIDF / float64(terms), MeanTFKLI: totalTFKLI / float64(terms),
			Correlation: correlation(class.tfidf, class.tfkli),
		})
	}
	return classes, correlation(tfidf, tfkli)
}

// correlation is Pearson's, and 0 where either side does not vary.
func correlation(x, y []float64) float64 {
	if !varies(x) || !varies(y) {
		return 0
	}
	return min(max(stat.Correlation(x, y, nil), -1), 1)
}

// varies ignores differences that are only rounding.
func varies(values []float64) bool {
	return len(values) > 1 && floats.Max(values)-floats.Min(values) > 1e-12*floats.Max(values)
}
