package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// listedRejections bounds the refused lines that a receipt names.
const listedRejections = 100

func (g *gateway) open(r *http.Request) (*store.Corpus, error) {
	return store.Retry(r.Context(), g.catalog.Conn(), func(ctx context.Context) (*store.Corpus, error) {
		return g.catalog.Open(ctx, r.PathValue("corpus"))
	})
}

func (g *gateway) takeDocuments(w http.ResponseWriter, r *http.Request) error {
	if r.URL.RawQuery != "" {
		return schema.Errorf(schema.CodeBadRequest, `docs takes no parameters in its address: give each document its own fields, such as "labels"`)
	}
	body, release, err := g.readBody(w, r)
	defer release()
	if err != nil {
		return err
	}
	corpus, err := g.open(r)
	if err != nil {
		return err
	}
	records, err := splitDocuments(body, g.Limits.Documents+1)
	if err != nil {
		return err
	}
	if len(records) > g.Limits.Documents {
		return schema.Errorf(schema.CodeTooLarge, "the body has over %d documents, and none was taken: send it in parts", g.Limits.Documents)
	}
	relabels := relabelWatch{counts: corpus.Counts}
	receipt, err := g.publish(r.Context(), corpus, records, &relabels)
	if err != nil {
		return err
	}
	relabels.report(r.Context(), &receipt)
	if receipt.Accepted == 0 && receipt.Rejected > 0 {
		first := receipt.Rejections[0]
		return schema.Errorf(schema.CodeBadRequest, "every document was rejected; line %d: %s", first.Line, first.Reason)
	}
	return reply(g, w, receipt)
}

// publish goes on if the client hangs up, so that it leaves no half of its documents published.
func (g *gateway) publish(ctx context.Context, corpus *store.Corpus, records []source.Record, relabels *relabelWatch) (receipt schema.Receipt, err error) {
	lastSeq, err := g.feeders.Feed(ctx, corpus, func(feeder *feed.Feeder) error {
		feeder.BeforeRelabel = sync.OnceFunc(func() { relabels.begin(ctx) })
		for _, record := range records {
			refusal, err := feeder.Feed(record)
			if err != nil {
				return err
			}
			if refusal == nil {
				receipt.Accepted++
			} else if receipt.Rejected++; receipt.Rejected <= listedRejections {
				receipt.Rejections = append(receipt.Rejections, schema.RefusedLine{Line: refusal.Line, Reason: refusal.Reason})
			}
		}
		return nil
	})
	receipt.Header = corpus.Header(lastSeq)
	return receipt, err
}

// wholeJSON matches the start of an array of objects, or of an object that is spread over lines.
var wholeJSON = regexp.MustCompile(`^\s*(\[\s*\{|\{[ \t\r]*\n\s*")`)

// splitDocuments returns the first records of a body. If it is well-formed JSON, it
// may be laid out in any way, or be one array. In JSON Lines each line stands or falls alone.
func splitDocuments(body []byte, limit int) ([]source.Record, error) {
	records, err := splitValues(body, limit)
	if err == nil {
		return records, nil
	}
	// Read by lines, such a body would yield only the pieces that happen to fill one.
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok && wholeJSON.Match(body) {
		line := 1 + bytes.Count(body[:min(int(broken.ByteOffset), len(body))], []byte("\n"))
		return nil, schema.Errorf(schema.CodeBadRequest,
			"the JSON is broken at line %d (%v), and none of it was taken: mend it, or send one object a line", line, broken.Err)
	}
	return splitLines(body, limit), nil
}

func splitLines(body []byte, limit int) (records []source.Record) {
	number := 0
	for line := range bytes.Lines(body) {
		number++
		if line = document.Trim(bytes.TrimSuffix(line, []byte("\n"))); len(line) > 0 {
			records = append(records, source.Record{Line: number, Data: line})
		}
		if len(records) == limit {
			break
		}
	}
	return records
}

var (
	lenient     = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	errTrailing = errors.New("something follows the array")
)

func splitValues(body []byte, limit int) (records []source.Record, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient...)
	if decoder.PeekKind() == '[' {
		_, _ = decoder.ReadToken() // It was just seen.
	}
	inArray := decoder.StackDepth() > 0
	for line, counted := 1, 0; len(records) < limit; {
		if inArray && decoder.PeekKind() == ']' {
			_, _ = decoder.ReadToken()
			if rest := bytes.TrimLeft(body[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
				return nil, &jsontext.SyntacticError{ByteOffset: int64(len(body) - len(rest)), Err: errTrailing}
			}
			break
		}
		value, err := decoder.ReadValue()
		if err == io.EOF { //nolint:errorlint // A wrapped one would mean that the body is cut off.
			break
		}
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		line, counted = line+bytes.Count(body[counted:start], []byte("\n")), start
		records = append(records, source.Record{Line: line, Data: oneLine(body[start:end])})
	}
	return records, nil
}

// oneLine relies on a line break in valid JSON being only space.
func oneLine(value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 {
		return value
	}
	return bytes.ReplaceAll(value, []byte("\n"), []byte(" "))
}
