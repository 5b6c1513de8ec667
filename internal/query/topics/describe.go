package topics

import (
	"cmp"
	"context"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// describeDimensions returns a measurement that was made at this as_of.
func describeDimensions(d *lsi.Dimensions, asOf uint64) *schema.Dimensions {
	reply := &schema.Dimensions{
		Fit: schema.Fit{ModelAsOf: asOf, Reason: cmp.Or(d.Reason, boundsReason(d.Documents, d.Terms, d.Part)), Sample: sampleOf(d.Documents, d.Part)}, Matrix: Matrix(d.Scheme),
		PL: d.PL, AMDL: d.AMDL, PA: d.PA, Estimated: d.Estimated, Documents: d.Documents, Terms: d.Terms,
	}
	for _, point := range d.Scree {
		reply.Scree = append(reply.Scree, schema.ScreePoint(point))
	}
	return reply
}

const (
	mostExamples = 100
	// The sizes of a map's sample.
	defaultSample, largestSample = 1000, 10_000
)

// examplesOf returns the number of typical documents at each end of a topic.
func examplesOf(q schema.TopicsQuery) int { return *cmp.Or(q.Examples, new(2)) }

// checkTopics refuses a wrong request, so that it costs no fit.
func checkTopics(q schema.TopicsQuery) error {
	if examples := examplesOf(q); examples < 0 || examples > mostExamples {
		return schema.Errorf(schema.CodeBadRequest, "examples is %d: give 0 to %d", examples, mostExamples)
	}
	if q.Topics < 0 {
		return schema.Errorf(schema.CodeBadRequest, "topics is %d: give a positive number, or 0 for all", q.Topics)
	}
	_, err := query.Top(q.List)
	return err
}

// Describe describes each dimension by its terms and its typical documents. The request has passed [checkTopics].
func Describe(ctx context.Context, view *View, analyzer *analysis.Analyzer, q schema.TopicsQuery) (*schema.Topics, error) {
	top, _ := query.Top(q.List)
	listed := min(cmp.Or(q.Topics, view.Rank()), view.Rank())
	if terms := listed * min(cmp.Or(top, math.MaxInt), len(view.Global)); terms > query.MostItems {
		return nil, schema.Errorf(schema.CodeTooLarge,
			"that is %d terms, and an answer holds %d: lower top or topics, or use `fqstream export term-vectors`", terms, query.MostItems)
	}
	list := termList(view.Snapshot.Terms, query.Excluded(view.Snapshot.Terms, analyzer, q.ExcludeTerms), top)
	reply := &schema.Topics{
		Fit: view.describe(), Matrix: Matrix(view.Scheme),
		Rank: view.Rank(), Rule: string(view.Rule), Estimated: view.Estimated, Capped: view.Capped, SingularValues: view.SingularValues,
	}
	for _, topic := range view.Topics(list, 0, listed) {
		reply.Topics = append(reply.Topics, topicOf(topic, view.Snapshot.Terms, top))
	}
	if examples := examplesOf(q); examples > 0 {
		typical, err := view.Typical(ctx, examples, listed)
		if err != nil {
			return nil, err
		}
		for j, hits := range typical {
			if reply.Topics[j].Documents, err = view.Hits(hits); err != nil {
				return nil, err
			}
		}
	}
	return reply, nil
}

func termList(terms *counts.Terms, hidden map[uint32]bool, top int) lsi.TermList {
	return lsi.TermList{
		Top:  top,
		Hide: func(id uint32) bool { return hidden[id] },
		Tie:  func(a, b uint32) int { return strings.Compare(terms.Name(a).Term, terms.Name(b).Term) },
	}
}

// topicOf gives each end half of the top places, and the rest to the strongest terms that are left.
func topicOf(topic lsi.Topic, terms *counts.Terms, top int) schema.Topic {
	byStrength := func(a, b lsi.TermScore) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Score), math.Abs(a.Score)), strings.Compare(terms.Name(a.Term).Term, terms.Name(b.Term).Term))
	}
	above, below := min(top/2, len(topic.Positive)), min(top/2, len(topic.Negative))
	left := slices.Concat(topic.Positive[above:], topic.Negative[below:])
	if slices.SortFunc(left, byStrength); top > 0 {
		left = left[:min(len(left), top-above-below)]
	}
	chosen := slices.Concat(topic.Positive[:above], topic.Negative[:below], left)
	slices.SortFunc(chosen, byStrength)
	described := schema.Topic{ID: topic.ID, SingularValue: topic.SingularValue}
	for _, term := range chosen {
		name := terms.Name(term.Term)
		described.Terms = append(described.Terms, schema.Loading{Term: name.Term, Display: name.Display, Loading: term.Score})
	}
	return described
}

// Place places a sample of the documents by their directions in two dimensions. themeOf may be nil.
func Place(view *View, q schema.MapQuery, themeOf filter.Values) (*schema.Map, error) {
	const axisTerms = 6
	if q.Sample < 0 || q.Sample > largestSample {
		return nil, schema.Errorf(schema.CodeBadRequest, "sample is %d: give 1 to %d", q.Sample, largestSample)
	}
	reply := &schema.Map{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, Rank: view.Rank()}
	if view.Rank() < 2 {
		reply.Reason = cmp.Or(view.Reason(), "the model has one dimension, and a map needs two")
		return reply, nil
	}
	last := min(3, view.Rank())
	x, y := cmp.Or(q.X, last-1)-1, cmp.Or(q.Y, last)-1
	for _, axis := range []int{x, y} {
		if axis < 0 || axis >= view.Rank() {
			return nil, schema.Errorf(schema.CodeBadRequest, "there is no dimension %d: give x and y from 1 to %d", axis+1, view.Rank())
		}
		topic := view.Topics(termList(view.Snapshot.Terms, nil, axisTerms), axis, axis+1)[0]
		reply.Axes = append(reply.Axes, topicOf(topic, view.Snapshot.Terms, axisTerms))
	}
	var (
		inside []counts.Ref
		draws  []float64
	)
	for ref := range view.Chosen().All() {
		if view.Direction(ref) != nil {
			inside, draws = append(inside, ref), append(draws, float64(crc32.ChecksumIEEE([]byte(ref.ID()))))
		}
	}
	for _, i := range topk.Of(draws, cmp.Or(q.Sample, defaultSample), func(i int) string { return inside[i].ID() }) {
		direction, document := view.Direction(inside[i]), inside[i].Document()
		point := schema.Point{ID: document.ID, X: float64(direction[x]), Y: float64(direction[y]), Labels: document.Labels, Preview: document.Preview}
		if themeOf != nil {
			for _, id := range themeOf(inside[i], nil) {
				point.Theme, _ = strconv.ParseUint(id, 10, 64) // The field's values are ids.
			}
		}
		reply.Points = append(reply.Points, point)
	}
	return reply, nil
}
