package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

// rankingFlags are what search and its evaluation share.
type rankingFlags struct {
	Mode   string      `enum:"hybrid,lsi,cosine,bm25" default:"hybrid" placeholder:"MODE" help:"hybrid (the default), lsi, cosine or bm25. The last two need no fit."`
	Filter filterFlags `embed:""`
	Fit    fitFlags    `embed:""`

	Format    string   `group:"files" placeholder:"FORMAT" help:"Read the queries as jsonl, json, csv, tsv or text. By default the extension decides."`
	IDField   string   `group:"files" placeholder:"NAME" name:"id-field" help:"Column or field of a query's id. Default: id."`
	TextField []string `group:"files" placeholder:"NAME" sep:"none" help:"Column or field of a query's text; repeat to join several. Default: text."`
	Delimiter string   `group:"files" placeholder:"CHAR" help:"Separator of a table's cells: one character, or tab. By default the header shows it."`
	Encoding  string   `group:"files" placeholder:"NAME" help:"Encoding of a file with no byte-order mark. Default: utf-8."`
}

func (f rankingFlags) questions(a *app, path string) ([]schema.Question, error) {
	options := source.Options{Format: f.Format, IDField: f.IDField, TextField: f.TextField, Delimiter: f.Delimiter, Encoding: f.Encoding}
	if err := options.Validate(); err != nil {
		return nil, usageError("%v", err)
	}
	return source.Questions(path, a.stdin, options)
}

func (f rankingFlags) query(s *session, top int) schema.SearchQuery {
	query := schema.SearchQuery{List: schema.List{Top: &top}, ModelChoice: f.Fit.choice(s), Mode: f.Mode}
	query.Filter, query.Tag, query.Category = f.Filter.split()
	return query
}

// searchAll asks in batches that fit a request and an answer, and passes on each reply.
func searchAll(s *session, query schema.SearchQuery, questions []schema.Question, handle func(*schema.Search)) error {
	const hitsInBatch = 100_000
	most := 1
	if top := *query.Top; top > 0 {
		most = min(max(hitsInBatch/top, 1), search.MostQueries)
	}
	for len(questions) > 0 {
		size, bytes := 0, 0
		for ; size < min(most, len(questions)); size++ {
			const jsonBytes, worstEscape = 32, 6
			if bytes += jsonBytes + worstEscape*(len(questions[size].ID)+len(questions[size].Text)); size > 0 && int64(bytes) > s.conn.MaxPayload()/2 {
				break
			}
		}
		query.Queries = questions[:size]
		reply, err := ask(s, search.Search, query)
		if schema.HasCode(err, schema.CodeTooLarge) && size > 1 { // Only the scorer knows how large the hits are.
			most = size / 2
			continue
		}
		if err != nil {
			return err
		}
		questions = questions[size:]
		handle(reply)
	}
	return nil
}

type searchCommand struct {
	Text     []string     `arg:"" optional:"" help:"What to look for. With a filter and no text, the chosen documents are listed, the newest first."`
	Queries  string       `placeholder:"FILE" help:"Answer each query of a file, which has an id and a text like documents, or is plain text with one a line; - is standard input."`
	List     listFlags    `embed:""`
	Offset   int          `placeholder:"N" help:"Pass over this many hits, for the next page."`
	Passages *bool        `negatable:"" help:"Show each hit's best passage. That is the default, unless --queries lists more than 100 hits each."`
	Ranking  rankingFlags `embed:""`
}

func (searchCommand) Help() string {
	return `Hybrid search blends BM25 with LSI, so it also finds documents that say the same in other words. A single --tag answers as if only its documents existed; other filters leave the scores as they are.

    fqstream search storm damage
    fqstream search --mode bm25 --category sport "late goal"
    fqstream search --where '"flood warning" -label:sport' --since 7d
    fqstream search --queries queries.jsonl --top 100 --json`
}

// searchLine is the output for one query of a file.
type searchLine struct {
	schema.Header
	ModelAsOf uint64 `json:"model_as_of"`
	schema.Ranking
}

func (c *searchCommand) query(s *session) schema.SearchQuery {
	query := c.Ranking.query(s, c.List.Top)
	query.Offset, query.Passages = c.Offset, c.Passages
	return query
}

func (c *searchCommand) Run(a *app) error {
	if len(c.Text) > 0 && c.Queries != "" || len(c.Text) == 0 && c.Queries == "" && c.Ranking.Filter.filter() == (schema.Filter{}) {
		return usageError("give either the text to look for, or --queries FILE, or a filter such as --where alone")
	}
	if c.Queries == "" {
		return askInSession(a, search.Search, func(s *session) schema.SearchQuery {
			query := c.query(s)
			if len(c.Text) > 0 {
				query.Text = new(strings.Join(c.Text, " "))
			}
			return query
		}, func(reply *schema.Search) { a.page.Search(reply, c.Offset) })
	}
	questions, err := c.Ranking.questions(a, c.Queries)
	if err != nil {
		return err
	}
	var lines []searchLine
	err = a.connected(toRead, func(s *session) error {
		return searchAll(s, c.query(s), questions, func(reply *schema.Search) {
			for _, ranking := range reply.Results {
				ranking.Reason = cmp.Or(ranking.Reason, reply.Reason)
				lines = append(lines, searchLine{reply.Header, reply.ModelAsOf, ranking})
			}
		})
	})
	if err != nil {
		return err
	}
	for i, line := range lines {
		show(a, line, func(line searchLine) {
			a.page.Heading(fmt.Sprintf("%s: %.100s", line.ID, strings.Join(strings.Fields(questions[i].Text), " ")))
			a.page.Search(&schema.Search{Fit: schema.Fit{Reason: line.Reason}, Hits: line.Hits}, c.Offset)
		})
	}
	return nil
}

type similarCommand struct {
	ID     string      `arg:"" help:"The document's id."`
	List   listFlags   `embed:""`
	Fit    fitFlags    `embed:""`
	Filter filterFlags `embed:""`
}

func (c *similarCommand) Run(a *app) error {
	return askInSession(a, search.Similar, func(s *session) schema.SimilarQuery {
		return schema.SimilarQuery{List: c.List.list(), Filter: c.Filter.filter(), ModelChoice: c.Fit.choice(s), ID: schema.Name(c.ID)}
	}, func(reply *schema.Similar) { a.page.Hits(reply.Hits, reply.Reason) })
}

type relatedCommand struct {
	Term    string       `arg:"" help:"A word."`
	List    listFlags    `embed:""`
	Exclude excludeFlags `embed:""`
	Fit     fitFlags     `embed:""`
}

func (c *relatedCommand) Run(a *app) error {
	return askInSession(a, topics.Related, func(s *session) schema.RelatedQuery {
		return schema.RelatedQuery{List: c.List.list(), ModelChoice: c.Fit.choice(s), Term: c.Term, ExcludeTerms: c.Exclude.ExcludeTerms}
	}, a.page.Related)
}

type weightsCommand struct {
	Term   string      `arg:"" help:"A word."`
	List   listFlags   `embed:""`
	Matrix matrixFlags `embed:""`
	Filter filterFlags `embed:""`
}

func (weightsCommand) Help() string {
	return `This is Table 2 of Kumar and Srinivas's paper: one column of the matrix that LSI decomposes.

    fqstream weights storm --weighting gf-idf --no-normalize`
}

func (c *weightsCommand) Run(a *app) error {
	return askAndShow(a, topics.Weights, schema.WeightsQuery{
		List: c.List.list(), Filter: c.Filter.filter(), MatrixChoice: schema.MatrixChoice(c.Matrix), Term: c.Term,
	}, a.page.Weights)
}
