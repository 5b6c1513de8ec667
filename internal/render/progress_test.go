package render

import (
	"strings"
	"testing"
	"time"
)

// screen passes on each write, as a terminal would get it.
type screen chan string

func (s screen) Write(data []byte) (int, error) {
	s <- string(data)
	return len(data), nil
}

func TestLongWorkIsShownOnOneRowAndThenCleared(t *testing.T) {
	half := func() int64 { return 500 }
	for want, begin := range map[string]func(*Status) func(){
		"working": func(s *Status) func() { return s.Spin("working") },
		"50%":     func(s *Status) func() { return s.Bytes("feeding", 1000, half) },
		"500 B":   func(s *Status) func() { return s.Bytes("feeding", -1, half) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			writes := make(screen, 10000)
			stop := begin(&Status{out: writes, terminal: true})
			defer stop()
			var last string
			for !strings.Contains(last, want) {
				select {
				case last = <-writes:
				case <-time.After(time.Minute):
					t.Fatalf("the last that was drawn is %q", last)
				}
			}
			if !strings.HasPrefix(last, "\x1b[?7l") || !strings.HasSuffix(last, "\x1b[?7h") {
				t.Errorf("%q would wrap on a narrow terminal, or leave wrapping off", last)
			}
			for stop(); len(writes) > 0; {
				last = <-writes
			}
			if strings.Contains(last, want) {
				t.Errorf("%q was left on the screen", last)
			}
		})
	}
}
