package records

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	netmail "net/mail"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // Without it only UTF-8 is decoded.
	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
)

// MailOptions say how mail is read.
type MailOptions struct {
	// Limit bounds a mail's text, but not its attachments.
	Limit int
	// Fallback, if it is set, is the encoding of text that is not valid in the one it declares.
	Fallback encoding.Encoding
}

// maxMailDepth bounds the nesting of a mail's parts, each level of which has a buffer and rereads its input.
const maxMailDepth = 20

func readMail(input io.Reader, line int, options MailOptions) Record {
	mail, err := message.Read(input)
	if mail == nil {
		return Record{Line: line, Fault: fmt.Errorf("the mail's header cannot be read: %.200w", err)}
	}
	var text string
	if err == nil || isText(mail) {
		text, err = mailText(mail, err, options.Limit, 0)
	} else {
		err = nil // What cannot be decoded is not wanted.
	}
	decode := func(value string) string {
		switch {
		case utf8.ValidString(value):
		case options.Fallback != nil:
			value, _ = options.Fallback.NewDecoder().String(value) // It marks what it cannot read.
		case err == nil:
			err = errors.New("the mail is not UTF-8 and does not declare its charset: name that with --encoding, such as windows-1252")
		}
		return value
	}
	header := func(name string) string {
		value, _ := mail.Header.Text(name) // In an unknown charset it is given as it is written.
		return decode(strings.TrimSpace(value))
	}
	from := header("From")
	e := &entry{
		ID: strings.Trim(header("Message-Id"), "<>"), Title: header("Subject"), Text: withoutQuotes(decode(text)), Time: header("Date"),
		Others: map[string]string{"from": from, "to": header("To"), "list": header("List-Id")},
	}
	if err != nil {
		return Record{Line: line, Object: []byte("Subject: " + e.Title), Fault: err}
	}
	// The standard library knows the obsolete forms of a date, but takes a zone's name for UTC.
	if sent, err := netmail.ParseDate(e.Time); err == nil && strings.ContainsAny(e.Time, "+-") {
		e.Time = sent.Format(time.RFC3339)
	}
	if e.ID == "" {
		e.ID = contentID(from, e.Time, e.Title, e.Text)
	}
	if from != "" {
		e.Meta = map[string]string{"from": from}
	}
	return e.record(line)
}

func mediaType(part *message.Entity) string {
	kind, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";") // A broken parameter does not hide it.
	return cmp.Or(strings.ToLower(strings.TrimSpace(kind)), "text/plain")
}

func isText(part *message.Entity) bool {
	kind := mediaType(part)
	return (kind == "text/plain" || kind == "text/html" || kind == "text") &&
		!strings.HasPrefix(strings.ToLower(part.Header.Get("Content-Disposition")), "attachment")
}

// mailText returns the first text of a part, where undecodable is the error that came with it.
// Alternatives begin with the plainest, so HTML is read only if there is no other.
func mailText(part *message.Entity, undecodable error, limit, depth int) (string, error) {
	parts := part.MultipartReader()
	if parts == nil {
		if !isText(part) {
			return "", nil
		}
		body, err := io.ReadAll(io.LimitReader(part.Body, int64(limit)+1))
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = nil // Many mails lack their last boundary.
		}
		switch err = cmp.Or(undecodable, err); {
		case err != nil:
			return "", fmt.Errorf("the mail's text cannot be decoded: %.200w", err)
		case len(body) > limit:
			return "", fmt.Errorf("the mail's text passes the limit of %s", humanize.IBytes(uint64(limit)))
		case mediaType(part) == "text/html":
			return visible(withoutBlockquotes(string(body))), nil
		}
		return strings.TrimSpace(strings.ReplaceAll(string(body), "\r\n", "\n")), nil
	}
	if depth >= maxMailDepth {
		return "", fmt.Errorf("the mail's parts are nested deeper than the limit of %d", maxMailDepth)
	}
	for count := 0; ; count++ {
		inner, err := parts.NextPart()
		if inner == nil && count > 0 {
			return "", nil
		} else if inner == nil {
			return "", fmt.Errorf("the mail's parts cannot be found: %.200w", err)
		}
		if text, err := mailText(inner, err, limit, depth+1); text != "" || err != nil {
			return text, err
		}
	}
}

// withoutBlockquotes leaves a quoted line in the place of each, so that the line which introduces it goes too.
func withoutBlockquotes(markup string) string {
	var kept strings.Builder
	tokenizer := html.NewTokenizer(strings.NewReader(markup))
	for depth, kind := 0, tokenizer.Next(); kind != html.ErrorToken; kind = tokenizer.Next() {
		raw := string(tokenizer.Raw())
		switch name, _ := tokenizer.TagName(); {
		case string(name) == "blockquote" && kind == html.StartTagToken:
			depth++
			kept.WriteString("<p>&gt;</p>")
		case string(name) == "blockquote":
			depth = max(depth-1, 0)
		case depth == 0:
			kept.WriteString(raw)
		}
	}
	return kept.String()
}

var (
	// Outlook puts the whole earlier mail under one of these.
	earlierMail = regexp.MustCompile(`(?m)^(?:-+ ?Original Message ?-+|(?:_{10,}\s*)?From:\s.*\s+Sent:\s)`)
	// A line that says who wrote, which may be wrapped, and the quoted lines under it.
	quotation = regexp.MustCompile(`(?m)(?:^(?:On .*\n)?.*(?:wrote|writes|schrieb.*|a écrit ?|escribió):\s*\n)?(?:^>.*\n?)+`)
)

func withoutQuotes(text string) string {
	if at := earlierMail.FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	if strings.HasPrefix(text, ">") || strings.Contains(text, "\n>") {
		text = quotation.ReplaceAllString(text, "\n")
	}
	return strings.TrimSpace(text)
}
