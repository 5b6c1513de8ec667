package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// Report holds the answers that a saved page shows.
type Report struct {
	Stats    *schema.Stats    `json:"stats"`
	Timeline *schema.Timeline `json:"timeline"`
	Themes   *schema.Themes   `json:"themes"`
	Stories  *schema.Stories  `json:"stories"`
	Trends   *schema.Trends   `json:"trends"`
	Terms    *schema.Terms    `json:"terms"`
	Phrases  *schema.Phrases  `json:"phrases"`
	// TFKLI and TFIDF are long rankings, for the scatter plot.
	TFKLI      *schema.Terms      `json:"tfkli"`
	TFIDF      *schema.Terms      `json:"tfidf"`
	Categories *schema.Categories `json:"categories"`
	Dimensions *schema.Dimensions `json:"dimensions"`
	Topics     *schema.Topics     `json:"topics"`
	Map        *schema.Map        `json:"map"`
}

// ForPeople returns a copy whose rankings have at most top terms, all [Telling], and whose stories have several documents,
// and whose rises are hard to put down to chance. A top of 0 keeps all of those.
func (r Report) ForPeople(top int) Report {
	const wordsPerCategory = 8
	term := func(t schema.Term) string { return t.Display }
	r.Themes, r.Stories, r.Trends, r.Categories, r.Terms, r.Phrases = new(*r.Themes), new(*r.Stories), new(*r.Trends), new(*r.Categories), new(*r.Terms), new(*r.Phrases)
	r.Terms.Terms = telling(r.Terms.Terms, term, top)
	r.Phrases.Terms = telling(r.Phrases.Terms, func(p schema.Phrase) string { return p.Display }, top)
	r.Trends.Terms = clearRises(telling(r.Trends.Terms, func(t schema.Trend) string { return t.Display }, top))
	r.Stories.Stories = slices.DeleteFunc(slices.Clone(r.Stories.Stories), func(s schema.Story) bool { return s.Documents == 1 })
	r.Themes.Themes, r.Categories.Categories = slices.Clone(r.Themes.Themes), slices.Clone(r.Categories.Categories)
	for i, theme := range r.Themes.Themes {
		r.Themes.Themes[i].Terms = telling(theme.Terms, func(t schema.GroupTerm) string { return t.Display }, 0)
	}
	for i, category := range r.Categories.Categories {
		r.Categories.Categories[i].Terms = telling(category.Terms, term, min(cmp.Or(top, wordsPerCategory), wordsPerCategory))
	}
	return r
}

// clearRises drops the weak rises, and gives each of the rest an example that none above it has, since one event lifts many terms.
func clearRises(rises []schema.Trend) []schema.Trend {
	const leastDocuments, leastEvidence = 3, 3 // Chance gives 3 nats about one time in 20.
	rises = slices.DeleteFunc(rises, func(t schema.Trend) bool { return t.Recent < leastDocuments || t.Evidence < leastEvidence })
	shown := map[string]bool{}
	for i, rise := range rises {
		rises[i].Examples = nil
		if at := slices.IndexFunc(rise.Examples, func(e schema.TrendExample) bool { return !shown[e.Preview] }); at >= 0 {
			rises[i].Examples, shown[rise.Examples[at].Preview] = rise.Examples[at:at+1], true
		}
	}
	return rises
}

func telling[T any](terms []T, display func(T) string, top int) []T {
	return query.First(slices.DeleteFunc(slices.Clone(terms), func(t T) bool { return !Telling(display(t)) }), top)
}

const reportPage = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src %[1]s; script-src %[2]s; require-trusted-types-for 'script'">
<title>%[3]s · fqstream</title>
<link rel="icon" href="%[4]s">
<style>%[5]s</style>
<script type="module">%[6]s</script>
</head>
<body>
<header class="top"><div class="frame"><span class="brand"><img src="%[4]s" alt="" width="24" height="24">fqstream</span><h1>%[3]s</h1></div></header>
<main id="main" class="frame"><noscript><p class="note">This report needs JavaScript, but no network.</p></noscript></main>
<script type="application/json" id="answers">%[7]s</script>
</body>
</html>
`

// Write writes the report as one page that loads nothing else. It is drawn by the dashboard's own modules.
func (r Report) Write(to io.Writer, title string) error {
	// With every < escaped, no text can close the script element.
	answers, err := json.Marshal(r, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	sheet, code := style(), script("report.js")
	_, err = fmt.Fprintf(to, reportPage, hashSource(sheet), hashSource(code), html.EscapeString(title),
		dataURL("image/svg+xml", embedded("icon.svg")), sheet, code, answers)
	return err
}

func dataURL(contentType string, data []byte) string {
	return "data:" + contentType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

func hashSource(data []byte) string {
	sum := sha256.Sum256(data)
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
