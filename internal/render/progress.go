package render

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Status writes notes to standard error, and at a terminal shows how long work is going.
type Status struct {
	out      io.Writer
	terminal bool

	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

// NewStatus returns a status on out.
func NewStatus(out io.Writer) *Status { return &Status{out: out, terminal: TerminalWidth(out) > 0} }

// AtTerminal reports whether a person is likely to be watching.
func (s *Status) AtTerminal() bool { return s.terminal }

// Note writes one formatted line.
func (s *Status) Note(format string, args ...any) {
	_, _ = s.Write([]byte(Safe(fmt.Sprintf(format, args...)) + "\n")) // There is nowhere to report a failure.
}

// Write writes lines that are safe already, such as logs, without tearing the bar.
func (s *Status) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear()
	}
	return s.out.Write(lines)
}

// Spin shows that work of unknown length is going on, until stop is called.
func (s *Status) Spin(description string) (stop func()) {
	return s.show(description, -1, nil)
}

// Bytes shows how many of total bytes are done, until stop is called. total is -1 if it is not known.
func (s *Status) Bytes(description string, total int64, done func() int64) (stop func()) {
	return s.show(description, total, done, progressbar.OptionShowBytes(true), progressbar.OptionShowCount())
}

// Percent shows how much of some work is done, until stop is called.
func (s *Status) Percent(description string, done func() int64) (stop func()) {
	return s.show(description, 100, done)
}

func (s *Status) show(description string, total int64, done func() int64, options ...progressbar.Option) (stop func()) {
	// Work that is over at once should not flash a bar.
	const delay, refresh = 400 * time.Millisecond, 100 * time.Millisecond
	if !s.terminal || total == 0 {
		return func() {}
	}
	bar := progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(unwrapped{s.out}), progressbar.OptionSetDescription(description), progressbar.OptionSetWidth(24),
		progressbar.OptionSpinnerType(14), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())...)
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := delay; ; wait = refresh {
			select {
			case <-stopped:
				s.draw(nil, nil)
				return
			case <-time.After(wait):
				s.draw(bar, done)
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}

// draw shows the bar, or clears the last one if it is nil. Failures to draw do no harm.
func (s *Status) draw(bar *progressbar.ProgressBar, done func() int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case done != nil:
		_ = bar.Set64(done())
	case bar != nil:
		_ = bar.RenderBlank() // Set64 draws nothing for a bar that has no amount to show.
	case s.bar != nil:
		_ = s.bar.Clear()
	}
	s.bar = bar
}

// unwrapped has the terminal cut a line that is too wide. A bar that wrapped would leave a row behind each time it is drawn.
type unwrapped struct{ terminal io.Writer }

func (u unwrapped) Write(line []byte) (int, error) {
	_, err := fmt.Fprintf(u.terminal, "\x1b[?7l%s\x1b[?7h", line)
	return len(line), err
}
