package web

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fqstream/fqstream/schema"
)

// readBody returns a whole body as UTF-8, so that one which is cut off or too
// large has no effect. Call release when done with it, even after an error.
func (g *gateway) readBody(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	held := &heldReader{budget: g.held}
	if r.ContentLength > g.Limits.BodyBytes {
		return nil, held.release, g.bodyError(&http.MaxBytesError{})
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(g.Limits.BodyTime)) // Every server of ours supports it.
	plain, err := decompress(http.MaxBytesReader(w, r.Body, g.Limits.BodyBytes), r.Header.Get("Content-Encoding"))
	if err == nil {
		held.Reader = transform.NewReader(http.MaxBytesReader(w, plain, g.Limits.BodyBytes), unicode.BOMOverride(transform.Nop))
		body, err = io.ReadAll(held)
	}
	if err != nil {
		w.Header().Set("Connection", "close")
		return nil, held.release, g.bodyError(err)
	}
	_ = control.SetReadDeadline(time.Time{}) // Left set, it would cancel a query that rightly takes long.
	return body, held.release, nil
}

// decompress goes by the first bytes, since people send a .gz file without saying so.
func decompress(raw io.Reader, encoding string) (io.ReadCloser, error) {
	encoding = strings.ToLower(encoding)
	if encoding != "" && encoding != "identity" && encoding != "gzip" {
		return nil, schema.Errorf(schema.CodeBadRequest, "the Content-Encoding is %.40q: send gzip, or nothing", encoding)
	}
	buffered := bufio.NewReader(raw)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if encoding == "gzip" || bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return gzip.NewReader(buffered)
	}
	return io.NopCloser(buffered), nil
}

func (g *gateway) bodyError(err error) error {
	if _, coded := errors.AsType[*schema.Error](err); coded {
		return err
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return schema.Errorf(schema.CodeTooLarge, "the body passes %s, as sent or unzipped, and none of it was taken: send it in parts",
			humanize.IBytes(uint64(g.Limits.BodyBytes)))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return schema.Errorf(schema.CodeTimeout, "the body took over %s to arrive, and none of it was taken: send it in parts", g.Limits.BodyTime)
	}
	return schema.Errorf(schema.CodeBadRequest, "the body is cut off or damaged (%v), and none of it was taken: send it again", err)
}

// heldReader charges what it reads to a budget that all requests share.
type heldReader struct {
	io.Reader
	budget *semaphore.Weighted
	bytes  int64
}

func (h *heldReader) Read(into []byte) (int, error) {
	n, err := h.Reader.Read(into)
	if !h.budget.TryAcquire(int64(n)) {
		return 0, schema.Errorf(schema.CodeTooMany, "this server holds too many large requests: try again")
	}
	h.bytes += int64(n)
	return n, err
}

func (h *heldReader) release() { h.budget.Release(h.bytes) }
