package store

import "time"

// History dates a corpus's commits, oldest first, since their messages are purged and their segments merged.
// Old commits are joined into runs, so it grows with the logarithm of the corpus's age.
type History []commitRun

type commitRun struct {
	// Began is the writer's time at the run's first commit, in milliseconds since 1970, and AsOf is that of its last.
	Began int64  `json:"began"`
	AsOf  uint64 `json:"as_of"`
}

// with adds a commit. No run of several commits spans more than a quarter of the time since it ended.
func (h History) with(asOf uint64, at time.Time) History {
	now := at.UnixMilli()
	joined := make(History, 0, len(h)+1)
	for i, run := range h {
		ended := now
		if i+1 < len(h) {
			ended = h[i+1].Began
		}
		if last := len(joined) - 1; last >= 0 && 4*(ended-joined[last].Began) <= now-ended {
			joined[last].AsOf = run.AsOf
		} else {
			joined = append(joined, run)
		}
	}
	return append(joined, commitRun{Began: now, AsOf: asOf})
}

// since returns the time from the first commit past this sequence to the latest commit.
func (h History) since(seq uint64) time.Duration {
	for _, run := range h {
		if run.AsOf > seq {
			return time.Duration(max(h[len(h)-1].Began-run.Began, 0)) * time.Millisecond
		}
	}
	return 0
}
