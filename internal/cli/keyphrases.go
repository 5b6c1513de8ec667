package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/keyphrases"
	"github.com/fqstream/fqstream/schema"
)

type keyphrasesCommand struct {
	Paths    []string       `arg:"" optional:"" name:"path" help:"Files or folders of documents, as for feed; - is standard input."`
	Text     *string        `placeholder:"TEXT" help:"Read this text instead of files."`
	Document *string        `placeholder:"ID" help:"Read this stored document instead of files."`
	Exclude  excludeFlags   `embed:""`
	List     listFlags      `embed:""`
	Filter   filterFlags    `embed:""`
	Files    source.Options `embed:""`
}

func (keyphrasesCommand) Help() string {
	return `The phrases are the text's own, as written. A word weighs more if few documents of the corpus have it, or few of those that a filter chooses. Nothing is stored. Answers come in the order of the input; --top is the number of phrases in each.

    fqstream keyphrases --text "Storm surges closed the fishing harbour"
    fqstream keyphrases --document n001
    fqstream keyphrases --top 5 --json abstracts.csv`
}

// keyphraseLine is one line of the command's JSON.
type keyphraseLine struct {
	schema.Header
	schema.DocumentKeyphrases
}

func (c *keyphrasesCommand) Run(a *app) error {
	request := schema.KeyphrasesQuery{
		List: c.List.list(), Filter: c.Filter.filter(), Text: c.Text, Document: (*schema.Name)(c.Document), ExcludeTerms: c.Exclude.ExcludeTerms,
	}
	if _, err := query.Top(request.List); err != nil {
		return err
	}
	if c.Text != nil && c.Document != nil || (c.Text == nil && c.Document == nil) == (len(c.Paths) == 0) {
		return usageError("give one of: files, --text or --document (`fqstream predict --json` has the keyphrases of many stored documents)")
	}
	for _, text := range []*string{c.Text, c.Document} {
		if text != nil && !utf8.ValidString(*text) {
			return usageError("%.60q is not valid UTF-8: check the terminal's encoding", *text)
		}
	}
	if len(c.Paths) > 0 {
		return c.readFiles(a, request)
	}
	return askAndShow(a, keyphrases.Keyphrases, request, func(r *schema.Keyphrases) { a.page.Keyphrases(*r.DocumentKeyphrases) })
}

// readFiles writes answers as they come, so that it can follow a pipe.
func (c *keyphrasesCommand) readFiles(a *app, request schema.KeyphrasesQuery) error {
	input, err := inputFlags{Paths: c.Paths, Files: c.Files}.open(a)
	if err != nil && (len(c.Paths) > 1 || strings.Contains(c.Paths[0], " ")) {
		return fmt.Errorf("%w (arguments are files; for words, use --text)", err)
	}
	if err != nil {
		return err
	}
	return a.connected(toRead, func(s *session) error {
		return s.inBatches(input, 1, func(batch []question) error {
			request.Documents = request.Documents[:0]
			for _, q := range batch {
				request.Documents = append(request.Documents, q.data)
			}
			reply, err := ask(s, keyphrases.Keyphrases, request)
			if err != nil {
				return err
			}
			request.MinAsOf = new(uint64) // Later batches wait for no commit.
			for i, result := range reply.Results {
				result.ID = batch[i].name
				show(a, keyphraseLine{reply.Header, result}, func(keyphraseLine) { a.page.KeyphraseLine(result) })
			}
			return a.page.Flush()
		})
	})
}
