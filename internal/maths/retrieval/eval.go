package retrieval

import (
	"math"
	"slices"
)

const (
	// cutoff is the depth of nDCG and of precision.
	cutoff = 10
	// RecallLevels are 0, 0.1, … 1.
	RecallLevels = 11
)

// Judgments gives the grade of documents, by id, for one query. A positive grade means relevant.
type Judgments map[string]int

// Quality measures one ranking, or is the mean for several, as trec_eval defines each figure.
type Quality struct {
	// Queries is the number of queries that have a relevant document. Only they count.
	Queries int
	// MAP is the mean of the precision at each relevant document, with 0 for those not found.
	MAP float64
	// NDCG10 is Σ grade/log₂(1 + rank) over the first ten, as a share of the best possible.
	NDCG10 float64
	// P10 is the share of the first ten places that hold a relevant document.
	P10 float64
	// Interpolated[i] is the best precision at any recall of at least i/10.
	Interpolated [RecallLevels]float64
}

// Evaluate measures a ranking of distinct document ids, best first.
func Evaluate(ranking []string, judgments Judgments) Quality {
	var grades []int
	for _, grade := range judgments {
		if grade > 0 {
			grades = append(grades, grade)
		}
	}
	if len(grades) == 0 {
		return Quality{}
	}
	slices.Sort(grades)
	slices.Reverse(grades)
	var ideal float64
	for i, grade := range grades[:min(cutoff, len(grades))] {
		ideal += discounted(grade, i+1)
	}

	q, found := Quality{Queries: 1}, 0
	for i, id := range ranking {
		grade, rank := judgments[id], i+1
		if grade <= 0 {
			continue
		}
		found++
		precision := float64(found) / float64(rank)
		q.MAP += precision / float64(len(grades))
		if rank <= cutoff {
			q.NDCG10 += discounted(grade, rank) / ideal
			q.P10 = float64(found) / cutoff
		}
		for level := range q.Interpolated {
			if found*(RecallLevels-1) >= level*len(grades) {
				q.Interpolated[level] = max(q.Interpolated[level], precision)
			}
		}
	}
	return q
}

func discounted(grade, rank int) float64 { return float64(grade) / math.Log2(float64(1+rank)) }

// Mean averages over the queries that count.
func Mean(qualities []Quality) Quality {
	var mean Quality
	for _, q := range qualities {
		mean.Queries += q.Queries
	}
	for _, q := range qualities {
		if q.Queries == 0 {
			continue
		}
		share := float64(q.Queries) / float64(mean.Queries)
		mean.MAP += share * q.MAP
		mean.NDCG10 += share * q.NDCG10
		mean.P10 += share * q.P10
		for level, precision := range q.Interpolated {
			mean.Interpolated[level] += share * precision
		}
	}
	return mean
}
