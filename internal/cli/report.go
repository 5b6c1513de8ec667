package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/timeline"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

// createPage guards the input: with its FILE forgotten, --html takes the first path instead.
func createPage(path string) (*outputFile, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && extension != ".html" && extension != ".htm" {
		return nil, usageError("--html would overwrite %s, which is not a page: give it a name that ends in .html", path)
	}
	return createOutput(path, 0o666)
}

func (c *runCommand) savePage(s *session, r report, file *outputFile) error {
	page, err := c.gatherPage(s, r)
	if err != nil {
		return err
	}
	return file.fill(func(to io.Writer) error { return page.Write(to, pageTitle(c.Input.Paths)) })
}

// gatherPage adds what the plots need to run's report.
func (c *runCommand) gatherPage(s *session, r report) (web.Report, error) {
	const comparedTerms, shownTopics, topicTerms, buckets = 1000, 12, 14, 120
	page := r.forPeople
	page.Dimensions = r.Dimensions
	ranking := func(measure string) (*schema.Terms, error) {
		return ask(s, terms.Terms, schema.TermsQuery{List: schema.List{Top: new(comparedTerms)}, Measure: measure, ExcludeTerms: c.Exclude.ExcludeTerms})
	}
	var errs [5]error
	page.Timeline, errs[4] = ask(s, timeline.Timeline, schema.TimelineQuery{Buckets: buckets})
	page.TFKLI, errs[0] = ranking(schema.MeasureTFKLI)
	page.TFIDF, errs[1] = ranking(schema.MeasureTFIDF)
	if len(r.Topics) == 0 {
		page.Topics, page.Map = &schema.Topics{Fit: schema.Fit{Reason: r.TopicsReason}}, &schema.Map{Fit: schema.Fit{Reason: r.TopicsReason}}
	} else {
		page.Topics, errs[2] = ask(s, topics.Topics,
			schema.TopicsQuery{List: schema.List{Top: new(topicTerms)}, Topics: shownTopics, ExcludeTerms: c.Exclude.ExcludeTerms})
		page.Map, errs[3] = ask(s, topics.Map, schema.MapQuery{})
	}
	return page, cmp.Or(errs[:]...)
}

// pageTitle names the input without its folders, since the page may be passed on.
func pageTitle(paths []string) string {
	name := filepath.Base(paths[0])
	if name == "-" {
		name = "standard input"
	}
	if len(paths) > 1 {
		return fmt.Sprintf("Report on %s and %d more", name, len(paths)-1)
	}
	return "Report on " + name
}
