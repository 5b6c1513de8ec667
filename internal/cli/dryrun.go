package cli

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

const (
	samplesPerFile = 5
	// shownFiles and shownSamples keep the report on a large folder short.
	shownFiles   = 20
	shownSamples = 20
)

// dryRun is what a feed would do.
type dryRun struct {
	fed
	// Whole is false if a pipe, which may never end, limited the reading to the samples.
	Whole bool `json:"whole"`
	// Repeated counts the documents that would replace an earlier one of the same feed.
	Repeated  int             `json:"repeated"`
	Files     []source.Layout `json:"files"`
	Documents []sample        `json:"documents"`
}

// sample is a record as the corpus would understand it.
type sample struct {
	File    string         `json:"file"`
	Line    int            `json:"line"`
	ID      string         `json:"id,omitzero"`
	Delete  bool           `json:"delete,omitzero"`
	Relabel []string       `json:"relabel,omitzero"`
	Time    time.Time      `json:"time,omitzero"`
	Labels  []string       `json:"labels,omitempty"`
	Tags    []string       `json:"tags,omitempty"`
	Meta    jsontext.Value `json:"meta,omitzero"`
	Title   string         `json:"title,omitzero"`
	Text    string         `json:"text,omitzero"`
}

// rehearsal reads and checks records as a feed does, and publishes none.
type rehearsal struct {
	parser     *document.Parser
	analyzer   *analysis.Analyzer
	gauge      analysis.Gauge
	rejections rejections
	accepted   int
	samples    []sample
	doubts     *feed.Doubts
}

func (a *app) rehearse(settings schema.Corpus, input *source.Source) error {
	analyzer, err := batch.NewAnalyzer(settings)
	if err != nil {
		return err
	}
	r := &rehearsal{parser: document.NewParser(settings.Limits), analyzer: analyzer, rejections: rejections{status: a.status}}
	r.gauge, r.doubts = analysis.NewGauge(settings), feed.NewDoubts()
	whole := input.Size() >= 0
	stopBar := a.status.Bytes("reading", input.Size(), input.BytesRead)
	read := make(chan error, 1)
	go func() {
		if whole {
			read <- input.Each(settings.Limits, r.record)
		} else {
			read <- input.Preview(settings.Limits, samplesPerFile, r.record)
		}
	}()
	select {
	case err = <-read:
	case <-a.ctx.Done():
		err = context.Cause(a.ctx)
	}
	stopBar()
	rejected := r.rejections.finish("send standard error to a file to see them")
	if err != nil {
		return err
	}
	result := dryRun{
		fed:   fed{Header: schema.Header{Version: schema.MessageVersion}, Accepted: r.accepted, Rejected: rejected, Replaced: r.doubts.Repeated},
		Whole: whole, Repeated: r.doubts.Repeated, Files: input.Layouts(), Documents: r.samples,
	}
	show(a, result, func(d dryRun) { d.write(a.page) })
	a.warnOfInput(input, r.doubts)
	return result.err()
}

func (r *rehearsal) record(record source.Record) error {
	var line document.Line
	reason := record.Err
	if reason == nil {
		line, reason = r.parser.Parse(record.Data, time.Now())
	}
	if reason == nil && line.Op == document.Put {
		reason = r.gauge.Check(len(line.Labels), line.Title, line.Text)
	}
	if reason != nil {
		r.rejections.note(record.File, record.Line, reason.Error())
		return nil
	}
	r.accepted++
	r.doubts.See(&line)
	if n := len(r.samples); n < shownSamples && (n < samplesPerFile || r.samples[n-samplesPerFile].File != record.File) {
		r.samples = append(r.samples, r.sampleOf(record, line))
	}
	return nil
}

func (r *rehearsal) sampleOf(record source.Record, line document.Line) sample {
	s := sample{File: record.File, Line: record.Line, ID: line.ID, Delete: line.Op == document.Delete}
	if line.Op == document.Relabel {
		s.Relabel = append([]string{}, line.Labels...)
	}
	if line.Op != document.Put {
		return s
	}
	if line.Time != document.NoTime {
		s.Time = time.UnixMicro(line.Time).UTC()
	}
	if line.Meta != "" {
		s.Meta = jsontext.Value(line.Meta)
	}
	s.Labels, s.Tags = line.Labels, line.Tags
	s.Title, s.Text = document.Excerpt(r.analyzer.Visible(line.Title)), document.Excerpt(r.analyzer.Visible(line.Text))
	return s
}

func (d dryRun) write(page *render.Page) {
	for _, layout := range d.Files[:min(len(d.Files), shownFiles)] {
		for _, line := range layout.Describe() {
			page.Line("%s", line)
		}
	}
	if hidden := len(d.Files) - shownFiles; hidden > 0 {
		page.Line("… and %s more; --json lists them all.", render.Count(hidden))
	}
	for _, s := range d.Documents {
		page.Heading(s.File + ", line " + render.Count(s.Line))
		page.Pairs(s.pairs())
	}
	page.Line("")
	outcome := "A feed would accept %s and reject %s."
	if !d.Whole {
		outcome = "A pipe is read only at its start, of which a feed would accept %s and reject %s."
	}
	page.Line(outcome+" Nothing was published.", render.Counted(d.Accepted, "record"), render.Count(d.Rejected))
}

func (s sample) pairs() [][2]string {
	const shownRunes = 100
	var pairs [][2]string
	add := func(name, value string) {
		if runes := []rune(strings.Join(strings.Fields(value), " ")); len(runes) > shownRunes {
			pairs = append(pairs, [2]string{"  " + name, string(runes[:shownRunes]) + "…"})
		} else if len(runes) > 0 {
			pairs = append(pairs, [2]string{"  " + name, string(runes)})
		}
	}
	add("id", s.ID)
	if s.Delete {
		add("delete", "true")
	}
	if s.Relabel != nil {
		add("relabel", "["+quoted(s.Relabel)+"]")
	}
	if !s.Time.IsZero() {
		add("time", s.Time.Format(time.RFC3339Nano))
	}
	add("labels", quoted(s.Labels))
	add("tags", quoted(s.Tags))
	add("meta", string(s.Meta))
	add("title", s.Title)
	add("text", s.Text)
	return pairs
}

// quoted shows where each name ends, so that a cell that was not split stands out.
func quoted(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return `"` + strings.Join(names, `", "`) + `"`
}
