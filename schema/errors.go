package schema

import (
	"errors"
	"fmt"
)

// The codes of an [Error].
const (
	// CodeBadRequest means that the request is wrong, and will fail again.
	CodeBadRequest = "bad_request"
	// CodeNotFound means that a corpus, command, document or category does not exist.
	CodeNotFound = "not_found"
	// CodeTooLarge means that the request or the work passes a stated limit.
	CodeTooLarge = "too_large"
	// CodeCursorExpired means that a paged list must be asked for again from its start.
	CodeCursorExpired = "cursor_expired"
	// CodeUnavailable means that the same request may succeed later.
	CodeUnavailable = "unavailable"
	// CodeStalled means that confirmed documents are not being counted, so no answer can include them.
	CodeStalled = "stalled"
	// CodeDiskFull means that the broker's disk has no room. The same request may succeed once some is freed.
	CodeDiskFull = "disk_full"
	// CodeInternal means damaged storage, or a fault in fqstream.
	CodeInternal = "internal"
)

// Error is why a query failed.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error] with a formatted message.
func Errorf(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// HasCode reports whether err is, or wraps, an [Error] with this code.
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// Failure is the reply to a query that failed.
type Failure struct {
	Error *Error `json:"error"`
}
