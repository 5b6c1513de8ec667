package batch

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// Raw is a message of the docs stream as it was published.
type Raw struct {
	Seq     uint64
	Arrival time.Time
	Data    []byte
	// Control marks a change of settings, which only the aggregator reads.
	Control bool
}

// Counter analyzes messages. Each goroutine needs its own.
type Counter struct {
	incarnation string
	origin      string
	phrases     bool
	keepsText   bool
	parser      *document.Parser
	analyzer    *analysis.Analyzer
	dictionary  dictionary
	gauge       analysis.Gauge
	mostTerms   int
	wording     *wording

	variety  variety // of the message being counted
	tokens   []analysis.Token
	digest   uint64
	postings []bag.Posting
	packed   []byte
}

// NewAnalyzer returns the corpus's analyzer.
func NewAnalyzer(corpus schema.Corpus) (*analysis.Analyzer, error) {
	if version := corpus.Analyzer.Version; version > analysis.Version {
		return nil, fmt.Errorf("corpus %q uses analyzer version %d, and was %w", corpus.Name, version, columnar.ErrTooNew)
	}
	return analysis.New(corpus.Analyzer, corpus.Limits.TermBytes)
}

// NewCounter returns a counter with the corpus's analyzer and limits.
func NewCounter(corpus schema.Corpus) (*Counter, error) {
	analyzer, err := NewAnalyzer(corpus)
	if err != nil {
		return nil, err
	}
	wording, err := newWording(corpus)
	if err != nil {
		return nil, err
	}
	return &Counter{
		incarnation: corpus.Incarnation, origin: Origin(corpus), phrases: corpus.Counting.Phrases, keepsText: corpus.Counting.KeepText, parser: document.NewParser(corpus.Limits),
		analyzer: analyzer, gauge: analysis.NewGauge(corpus), mostTerms: corpus.Limits.Terms, wording: wording,
	}, nil
}

// Count returns the batch of these messages. Bad lines travel in it as rejections, so
// that every message is accounted for. It keeps no reference to the messages' data.
func (c *Counter) Count(messages ...Raw) *Batch {
	counted := make([]Message, len(messages))
	c.packed = make([]byte, 0, len(c.packed)+len(c.packed)/4)
	for i, raw := range messages {
		counted[i] = c.countMessage(raw)
	}
	return c.finish(counted...)
}

func (c *Counter) finish(messages ...Message) *Batch {
	defer c.trim()
	return &Batch{Origin: c.origin, Messages: messages, Terms: c.dictionary.finish(c.analyzer)}
}

// trim frees what a huge document has grown, since a counter lives as long as its corpus.
func (c *Counter) trim() {
	const keptItems = 1 << 20
	c.analyzer.Trim()
	if c.wording != nil {
		c.wording.trim()
	}
	c.variety = variety{}
	if max(cap(c.tokens), len(c.dictionary.formUses)) > keptItems {
		c.tokens, c.postings, c.packed, c.dictionary = nil, nil, nil, dictionary{}
	}
}

// MarkerFor returns a batch that tells the aggregator to read the message itself.
func (c *Counter) MarkerFor(seq uint64) *Batch {
	return &Batch{Origin: c.origin, Messages: []Message{{Seq: seq, Kind: Marker}}}
}

func (c *Counter) countMessage(raw Raw) Message {
	if raw.Control {
		return Message{Seq: raw.Seq, Kind: Marker}
	}
	message := Message{Seq: raw.Seq, Arrival: raw.Arrival.UnixMicro()}
	c.variety = newVariety(len(raw.Data), c.mostTerms)
	if isIndentedObject(raw.Data) {
		c.countLine(&message, raw, 1, document.Trim(raw.Data), Place{0, uint32(len(raw.Data))})
		return message
	}
	message.Lines = make([]Line, 0, min(1+bytes.Count(raw.Data, []byte("\n")), 1+len(raw.Data)/len(`{"text":""}`)))
	number, place := 0, Place{}
	for data := range bytes.Lines(raw.Data) {
		number, place = number+1, Place{place.Offset + place.Length, uint32(len(data))}
		if data = document.Trim(data); len(data) > 0 {
			c.countLine(&message, raw, number, data, place)
		}
	}
	return message
}

// isIndentedObject reports whether the message is one JSON object written over several lines.
func isIndentedObject(data []byte) bool {
	data = document.Trim(data)
	first, _, several := bytes.Cut(data, []byte("\n"))
	return several && data[0] == '{' && !bytes.HasSuffix(bytes.TrimSpace(first), []byte("}")) && jsontext.Value(data).IsValid()
}

func (c *Counter) countLine(message *Message, raw Raw, number int, data []byte, place Place) {
	parsed, err := c.parser.Parse(data, raw.Arrival)
	if err == nil && parsed.Op == document.Put {
		err = c.variety.check()
	}
	if err == nil {
		if parsed.ID == "" {
			parsed.ID = fmt.Sprintf("%s-%d-%d", c.incarnation, raw.Seq, number)
		}
		err = c.analyze(message, parsed)
	}
	if err != nil {
		reject(message, number, data, err)
	} else if c.keepsText {
		message.Places = append(message.Places, place)
	}
}

// analyze adds a line to the message, or returns the reason for refusing it.
func (c *Counter) analyze(message *Message, parsed document.Line) error {
	if parsed.Op == document.Put {
		if err := c.gauge.Check(len(parsed.Labels), parsed.Title, parsed.Text); err != nil {
			return err
		}
	}
	parsed.Title, parsed.Text = c.analyzer.Visible(parsed.Title), c.analyzer.Visible(parsed.Text)
	if err := c.scan(parsed, message); err != nil {
		return err
	}
	c.postings = c.dictionary.count(c.postings[:0], c.tokens, c.analyzer)
	c.variety.add(c.postings)
	start := len(c.packed)
	c.packed = bag.Pack(c.packed, c.postings)
	runsStart := len(c.packed)
	if c.phrases {
		c.packed = c.dictionary.packRuns(c.packed, c.tokens, c.analyzer)
	}
	c.packed = bag.PackDigest(c.packed, c.digest)
	c.dictionary.endDocument(c.postings)
	message.Lines = append(message.Lines, Line{
		Op: parsed.Op, ID: parsed.ID, Time: parsed.Time, Labels: parsed.Labels, Tags: parsed.Tags, Meta: parsed.Meta, KeepLabels: parsed.KeepLabels,
		Preview: preview(parsed.Title, parsed.Text), Postings: c.packed[start:runsStart], Runs: c.packed[runsStart:],
	})
	return nil
}

// scan fills c.tokens and c.digest. A text that makes a stemmer panic would otherwise stop
// every worker that is given it, and the corpus with them.
func (c *Counter) scan(line document.Line, message *Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the analyzer failed on this text, which is a fault in fqstream: %v", cause)
		}
	}()
	var inTitle, inText int
	c.tokens, inTitle = c.analyzer.ScanVisible(c.tokens[:0], line.Title)
	c.tokens, inText = c.analyzer.ScanVisible(c.tokens, line.Text)
	if c.wording != nil {
		c.digest = c.wording.digest(line.Title, line.Text)
	}
	message.Oversized += uint32(inTitle + inText)
	return nil
}

func reject(message *Message, number int, data []byte, cause error) {
	if message.Rejected++; message.Rejected > MaxListed {
		return
	}
	refusal, fromFeed := errors.AsType[*document.Refusal](cause)
	if !fromFeed {
		refusal = &document.Refusal{Line: number, Reason: document.Excerpt([]byte(cause.Error())), Excerpt: document.Excerpt(data)}
	}
	message.Rejections = append(message.Rejections, schema.Rejection{
		Version: schema.MessageVersion, AsOf: message.Seq,
		File: refusal.File, Line: refusal.Line, Reason: refusal.Reason, Excerpt: refusal.Excerpt,
	})
}
