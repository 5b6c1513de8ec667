package aggregate

import "time"

const (
	// A commit comes every commitEvery. It comes sooner, though not within minCommitGap of the last, if the
	// changes reach bulkBytes with nothing left to count, or the feed has been quiet for quietAfter.
	commitEvery  = time.Second
	minCommitGap = 250 * time.Millisecond
	bulkBytes    = 256 << 10
	quietAfter   = 30 * time.Millisecond
	// Changes of commitBytes are committed at once. A commit holds several copies of them, so a larger one
	// raises the peak of memory. Much smaller ones would make segments that have to be merged.
	commitBytes = 12 << 20
	// heldBytes is how far counting runs ahead of a slow commit.
	heldBytes = 32 << 20
)

// pace says when to commit, given the bytes of the changes that are not yet sealed.
type pace struct {
	lastCommit time.Time
	// wasFull says that the last commit cut a large feed, whose end should not wait for minCommitGap.
	wasFull bool
}

// next returns the time for the next commit. behind says that the stream is known to hold more.
func (p pace) next(unsealed int, lastArrival time.Time, behind bool) time.Time {
	gap := minCommitGap
	if p.wasFull {
		gap = 0
	}
	switch {
	case unsealed >= commitBytes:
		gap = 0
	case unsealed < bulkBytes:
		gap = min(max(lastArrival.Add(quietAfter).Sub(p.lastCommit), gap), commitEvery)
	case behind:
		gap = commitEvery
	}
	return p.lastCommit.Add(gap)
}

// yields reports whether a commit that is due should wait if the stream turns out to hold more.
func (p pace) yields(unsealed int, now time.Time) bool {
	return unsealed >= bulkBytes && unsealed < commitBytes && now.Sub(p.lastCommit) < commitEvery
}
