package broker

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store"
)

// serverLog passes on the server's errors. It is also the only place where the server tells of a
// fatal error, and of a write that failed.
type serverLog struct {
	log zerolog.Logger
	dir string
	// fatal is why the server that is starting must not be used.
	fatal atomic.Pointer[string]
	// writeFailed is signalled when a stream has found the disk full.
	writeFailed chan struct{}

	mu            sync.Mutex
	failedStreams []string
}

var failedWrite = regexp.MustCompile(`^Filestore \[(\S+)\] Critical write error`)

func (l *serverLog) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}

func (l *serverLog) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.log.Warn().Msg(text)
	// "lmb missing" is all that it says of one file that it could not make.
	if match := failedWrite.FindStringSubmatch(text); match != nil && (store.SaysNoSpace(text) || strings.HasSuffix(text, "lmb missing")) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.failedStreams = append(l.failedStreams, match[1])
		select {
		case l.writeFailed <- struct{}{}:
		default:
		}
	}
}

func (l *serverLog) Warnf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.log.Debug().Msg(text)
	// The server would go on without a stream that it had no room to open, as if it had never been.
	if strings.Contains(text, "Error recreating stream") && (store.SaysNoSpace(text) || IsFull(l.dir)) {
		l.Fatalf("%s", strings.TrimSpace(text))
	}
}

func (l *serverLog) Noticef(format string, args ...any) { l.log.Trace().Msgf(format, args...) }
func (l *serverLog) Debugf(string, ...any)              {}
func (l *serverLog) Tracef(string, ...any)              {}

// takeFailedStreams returns the streams whose writes have failed since the last call, and clears the signal.
func (l *serverLog) takeFailedStreams() (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.writeFailed:
	default:
	}
	names, l.failedStreams = l.failedStreams, nil
	return names
}
