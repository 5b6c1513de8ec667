package records

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

var (
	// envelope begins each mail of a mailbox. Its time tells it from a sentence that begins with From.
	envelope    = regexp.MustCompile(`^From (?:- ?\n|.*\b[A-Z][a-z]{2} +\d\d?,? .*\d\d:\d\d)`)
	escapedFrom = regexp.MustCompile(`^>+From `)
	headerLine  = regexp.MustCompile(`^[\w-]+:`)
)

// IsMailbox reports whether the start of a file is that of an mbox.
func IsMailbox(start []byte) bool {
	_, rest, _ := bytes.Cut(start, []byte("\n"))
	return envelope.Match(start) && headerLine.Match(rest)
}

// mailbox gives the bytes of one mail at a time, so that no attachment is ever held. Lines end in LF.
type mailbox struct {
	input *bufio.Reader
	// single says that the input is one mail with no envelope, in which nothing is escaped.
	single bool

	lines   int
	midLine bool
	unread  []byte
	// ended is set at the next mail's envelope, and err at the end of the input.
	ended bool
	err   error
}

func (m *mailbox) Read(into []byte) (int, error) {
	for len(m.unread) == 0 {
		if m.ended || m.err != nil {
			return 0, io.EOF
		}
		m.readLine()
	}
	n := copy(into, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

func (m *mailbox) readLine() {
	atStart := !m.midLine
	m.unread, m.err = m.input.ReadSlice('\n')
	if m.midLine = errors.Is(m.err, bufio.ErrBufferFull); m.midLine {
		m.err = nil
	}
	if !atStart {
		return
	}
	switch m.lines++; {
	case m.single:
	case bytes.HasPrefix(m.unread, []byte("From ")) && envelope.Match(m.unread):
		m.unread, m.ended = nil, true
	case bytes.HasPrefix(m.unread, []byte(">")) && escapedFrom.Match(m.unread):
		m.unread = m.unread[1:]
	}
}

// Mail reads a mailbox or a single mail. The options' fallback decodes text that declares no charset.
func Mail(text *bufio.Reader, options MailOptions, yield Yield) error {
	box := &mailbox{input: text}
	for start, _ := text.Peek(1); string(start) == "\n"; start, _ = text.Peek(1) {
		box.readLine()
	}
	box.unread = nil
	if start, err := text.Peek(len("From ")); len(start) == 0 {
		box.err = err
	} else if box.single = string(start) != "From "; !box.single {
		box.readLine() // The first envelope, however it is written.
		box.unread = nil
	}
	for box.err == nil {
		box.ended = false
		record := readMail(box, max(box.lines, 1), options)
		_, _ = io.Copy(io.Discard, box) // It keeps its error.
		if box.err != nil && !errors.Is(box.err, io.EOF) || !yield(record) {
			break
		}
	}
	if errors.Is(box.err, io.EOF) {
		return nil
	}
	return box.err
}
