package stage

import "time"

// Backoff spaces out the attempts at work that has panicked, and so is likely to again. The zero value is ready.
type Backoff struct{ last time.Duration }

// Next returns a pause twice as long as the last, from a second up to a minute.
func (b *Backoff) Next() time.Duration {
	b.last = min(max(2*b.last, time.Second), time.Minute)
	return b.last
}
