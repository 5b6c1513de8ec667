package cli

import (
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

type evalSearchCommand struct {
	Queries string       `arg:"" help:"The queries, as for search --queries."`
	Qrels   string       `arg:"" help:"TREC judgments: lines of query id, 0, document id and grade."`
	Top     int          `placeholder:"N" default:"1000" help:"The depth of each ranking (default 1000); 0 ranks all."`
	Ranking rankingFlags `embed:""`
}

func (evalSearchCommand) Help() string {
	return `A grade above 0 means relevant. Only the queries that have a relevant document count.

    fqstream eval search queries.jsonl qrels.txt
    fqstream eval search queries.jsonl qrels.txt --mode lsi --rank 100`
}

type searchMeasures struct {
	MAP    float64 `json:"map"`
	NDCG10 float64 `json:"ndcg_10"`
	P10    float64 `json:"p_10"`
}

func measuresOf(q retrieval.Quality) searchMeasures { return searchMeasures{q.MAP, q.NDCG10, q.P10} }

type queryMeasures struct {
	ID string `json:"id"`
	searchMeasures
}

// searchEvaluation is the output of eval search.
type searchEvaluation struct {
	schema.Header
	ModelAsOf uint64 `json:"model_as_of"`
	Mode      string `json:"mode"`
	Queries   int    `json:"queries"`
	// Unjudged queries have no relevant document, and Missing ones have some but are not in the file of queries.
	Unjudged int `json:"unjudged"`
	Missing  int `json:"missing"`
	searchMeasures
	Interpolated [retrieval.RecallLevels]float64 `json:"interpolated_precision"`
	ByQuery      []queryMeasures                 `json:"by_query"`
}

func (c *evalSearchCommand) Run(a *app) error {
	questions, err := c.Ranking.questions(a, c.Queries)
	if err != nil {
		return err
	}
	grades, err := source.Judgments(c.Qrels)
	if err != nil {
		return err
	}
	for id, judgments := range grades {
		if retrieval.Evaluate(nil, judgments).Queries == 0 {
			delete(grades, id)
		}
	}
	judged := slices.DeleteFunc(slices.Clone(questions), func(q schema.Question) bool { return grades[string(q.ID)] == nil })
	if len(judged) == 0 {
		return fmt.Errorf("%s names no relevant document for any query of %s, whose first id is %.60q: check that the ids match", c.Qrels, c.Queries, questions[0].ID)
	}
	result := searchEvaluation{Mode: c.Ranking.Mode, Queries: len(judged), Unjudged: len(questions) - len(judged), Missing: len(grades) - len(judged)}
	var qualities []retrieval.Quality
	err = a.connected(toRead, func(s *session) error {
		query := c.Ranking.query(s, c.Top)
		query.Passages = new(false)
		query.Fresh = true // A measurement of a model that is out of date could not be repeated.
		return searchAll(s, query, judged, func(reply *schema.Search) {
			result.Header, result.ModelAsOf = reply.Header, reply.ModelAsOf
			for _, ranking := range reply.Results {
				ids := make([]string, len(ranking.Hits))
				for i, hit := range ranking.Hits {
					ids[i] = hit.ID
				}
				quality := retrieval.Evaluate(ids, grades[ranking.ID])
				qualities, result.ByQuery = append(qualities, quality), append(result.ByQuery, queryMeasures{ranking.ID, measuresOf(quality)})
			}
		})
	})
	if err != nil {
		return err
	}
	mean := retrieval.Mean(qualities)
	result.searchMeasures, result.Interpolated = measuresOf(mean), mean.Interpolated
	show(a, result, func(e searchEvaluation) { e.write(a.page) })
	return nil
}

func (e searchEvaluation) write(page *render.Page) {
	const barWidth = 40
	figure := func(value float64) string { return fmt.Sprintf("%.4f", value) }
	page.Pairs([][2]string{
		{"mode", e.Mode}, {"queries", render.Count(e.Queries)}, {"MAP", figure(e.MAP)}, {"nDCG@10", figure(e.NDCG10)}, {"P@10", figure(e.P10)},
	})
	if e.Unjudged > 0 {
		page.Line("Left out: %s with no relevant document.", render.Counted(e.Unjudged, "query"))
	}
	if e.Missing > 0 {
		page.Line("Left out: %s that only the judgments name.", render.Counted(e.Missing, "query"))
	}
	if e.MAP == 0 {
		page.Line("No relevant document was found: check that the judgments use the corpus's ids.")
	}
	page.Heading("Interpolated precision")
	var rows [][]string
	for level, precision := range e.Interpolated {
		rows = append(rows, []string{fmt.Sprintf("%.1f", float64(level)/10), figure(precision), render.Bar(precision, barWidth)})
	}
	page.Table([]render.Column{render.Number("recall"), render.Number("precision"), render.Text("")}, rows)
}
