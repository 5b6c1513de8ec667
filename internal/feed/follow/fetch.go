package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"github.com/fqstream/fqstream/internal/feed/source"
)

const (
	// maxBodyBytes bounds a feed once it is unzipped.
	maxBodyBytes = 64 << 20
	fetchLimit   = time.Minute
	maxRedirects = 5
)

// Feed is an address to poll, and how to read it.
type Feed struct {
	address *url.URL
	options source.Options
}

// NewFeed reports wrong usage. It fetches nothing.
func NewFeed(address string, options source.Options) (Feed, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return Feed{}, errors.New("--follow needs the address of a feed, which begins with https:// or http://")
	}
	return Feed{parsed, options}, options.Validate()
}

var secretParameter = regexp.MustCompile(`(?i)((?:key|token|secret|pass|auth|sig)[^=&]*=)[^&]*`)

// String returns the address without its credentials, for logs and for the status.
func (f Feed) String() string { return redacted(f.address) }

func redacted(address *url.URL) string {
	shown := *address
	shown.User, shown.RawQuery = nil, secretParameter.ReplaceAllString(shown.RawQuery, "${1}xxxxx")
	return strings.ToValidUTF8(shown.String(), "")
}

// A redirect stays with the server that the user named, so that a feed cannot point this process at any other.
var client = &http.Client{Timeout: fetchLimit, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	named, to := earlier[0].URL, next.URL
	if !strings.EqualFold(to.Host, named.Host) || to.Scheme != named.Scheme && to.Scheme != "https" {
		return fmt.Errorf("it has moved to %.200s: follow that address if you trust it", redacted(to))
	}
	if len(earlier) > maxRedirects {
		return errors.New("it redirects in a circle: check the address")
	}
	return nil
}}

// fetched is a server's answer. Its input is nil if the feed has not changed.
type fetched struct {
	input              *source.Source
	etag, lastModified string
	retryAfter         time.Duration
}

// Open fetches the feed once.
func (f Feed) Open(ctx context.Context) (*source.Source, error) {
	answer, err := f.fetch(ctx, "", "")
	return answer.input, err
}

func (f Feed) fetch(ctx context.Context, etag, lastModified string) (answer fetched, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.address.String(), nil)
	if err != nil {
		return answer, err
	}
	for name, value := range map[string]string{
		"User-Agent": "fqstream", "Accept": "application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.8",
		"If-None-Match": etag, "If-Modified-Since": lastModified,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return answer, fmt.Errorf("%s: %w", f, failed.Err) // Its own message has the whole address.
	} else if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }() // Nothing was written.
	answer.retryAfter = retryAfter(response.Header.Get("Retry-After"), time.Now())
	if response.StatusCode == http.StatusNotModified && etag+lastModified != "" {
		return answer, nil
	}
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("%s: the server answered %d %s", f, response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, err := readBody(response.Body)
	if err != nil {
		return answer, fmt.Errorf("%s: %w", f, err)
	}
	options := f.options
	if _, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); options.Encoding == "" && !declaresEncoding.Match(body) {
		options.Encoding = parameters["charset"]
	}
	answer.etag, answer.lastModified = validator(response, "ETag"), validator(response, "Last-Modified")
	answer.input, err = source.Fetched(f.String(), body, options)
	return answer, err
}

var declaresEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding`)

// validator leaves out a header that could not be stored.
func validator(response *http.Response, name string) string {
	if value := response.Header.Get(name); len(value) <= 1024 && strings.ToValidUTF8(value, "") == value {
		return value
	}
	return ""
}

// readBody also unzips a feed that is served as a .gz file, so that the limit holds for that too.
func readBody(body io.Reader) ([]byte, error) {
	isZipped := func(content []byte) bool { return bytes.HasPrefix(content, []byte{0x1f, 0x8b}) }
	content, err := io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
	if err == nil && isZipped(content) && len(content) <= maxBodyBytes {
		if body, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
		}
	}
	if len(content) > maxBodyBytes || err == nil && isZipped(content) {
		return nil, fmt.Errorf("the feed expands past the limit of %s, or is gzipped twice: download it, and feed the file", humanize.IBytes(maxBodyBytes))
	}
	return content, err
}

// retryAfter reads a number of seconds or a date. A day is the longest that a server may silence its feed.
func retryAfter(header string, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(longest/time.Second))) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(at.Sub(now), longest)
	}
	return 0
}
