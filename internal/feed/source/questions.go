package source

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Questions reads search queries as documents are read, but plain text has one a line,
// whose id is its number. It stops at any fault, since a lost query would change a mean.
func Questions(path string, stdin io.Reader, options Options) ([]schema.Question, error) {
	s, err := Open([]string{path}, stdin, options)
	if err == nil && len(s.files) == 1 && s.files[0].layout.Format == FormatText {
		options.Lines = true
		s, err = Open([]string{path}, stdin, options)
	}
	if err != nil {
		return nil, err
	}
	var questions []schema.Question
	lines := map[schema.Name]int{}
	err = s.Each(document.DefaultLimits, func(record Record) error {
		var read struct {
			ID    schema.Name `json:"id"`
			Title string      `json:"title"`
			Text  *string     `json:"text"`
		}
		if record.Err != nil {
			return fmt.Errorf("%s:%d: %w", record.File, record.Line, record.Err)
		}
		if json.Unmarshal(record.Data, &read) != nil || read.Text == nil {
			return fmt.Errorf(`%s:%d: this is not a query: write {"id": "q1", "text": "…"}`, record.File, record.Line)
		}
		id := cmp.Or(read.ID, schema.Name(strconv.Itoa(len(questions)+1)))
		if options.Lines {
			id = schema.Name(strconv.Itoa(record.Line))
		}
		if first, taken := lines[id]; taken {
			return fmt.Errorf("%s:%d: the query at line %d also has the id %.60q: give each its own", record.File, record.Line, first, id)
		}
		lines[id] = record.Line
		questions = append(questions, schema.Question{ID: id, Text: strings.TrimSpace(read.Title + "\n" + *read.Text)})
		return nil
	})
	if err == nil && len(questions) == 0 {
		err = fmt.Errorf("%s holds no queries", path)
	}
	return questions, err
}

// Judgments reads a TREC file of lines `query 0 document grade`, and returns the grades by query and document.
func Judgments(path string) (map[string]map[string]int, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, openError(path, err)
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	plain, _, err := unzip(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	grades, number := map[string]map[string]int{}, 0
	lines := bufio.NewScanner(&lineFeeds{input: decode(plain, nil)})
	for lines.Scan() {
		number++
		fields := strings.Fields(lines.Text())
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		grade, err := strconv.Atoi(fields[len(fields)-1])
		if len(fields) != 4 || err != nil {
			return nil, fmt.Errorf("%s:%d: %.80q is not a TREC judgment: write the query's id, 0, the document's id and a whole number, with spaces between",
				path, number, lines.Text())
		}
		query, id := fields[0], fields[2]
		if earlier, judged := grades[query][id]; judged && earlier != grade {
			return nil, fmt.Errorf("%s:%d: document %.60q is graded both %d and %d for query %.60q: keep one", path, number, id, earlier, grade, query)
		}
		if grades[query] == nil {
			grades[query] = map[string]int{}
		}
		grades[query][id] = grade
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: cannot read past line %d: %w", path, number, err)
	}
	return grades, nil
}
