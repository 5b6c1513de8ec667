package cache

import (
	"errors"
	"time"
)

// ErrAltered means that something wrote to a file while it was being read. What was read from it must be dropped.
var ErrAltered = errors.New("a file of the cache was changed while it was in use, and is being made again: let nothing else write to the cache's folder")

// Alterations looks at every file in use, and returns how many have ever been found changed under their readers.
// Whoever holds sections from before the number last rose must drop them. Deleting a file is no change.
func (f *Folder) Alterations() int { return f.AlterationsFor(time.Time{}) }

// AlterationsFor is [Folder.Alterations] for work that began at this time. It passes over the files that the work cannot have read.
func (f *Folder) AlterationsFor(began time.Time) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	for m := range f.mapped {
		if m.used.IsZero() || !m.used.Before(began) {
			f.look(m)
		}
	}
	f.looked = time.Now()
	return f.alterations
}

// look counts a file in use if it has changed. It needs mu.
func (f *Folder) look(m *mapping) {
	if _, sound := f.mapped[m]; sound && m.changed() {
		delete(f.mapped, m)
		f.alterations++
	}
}

// moment is how old a look may be before a read. query.Corpus.Guard looks again before any result goes out.
const moment = 10 * time.Millisecond

// beforeUse is [columnar.Flat.Use].
func (f *Folder) beforeUse(m *mapping) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.used = time.Now(); m.used.Sub(m.looked) >= moment {
		m.looked = m.used
		f.look(m)
	}
	if _, sound := f.mapped[m]; !sound {
		return ErrAltered
	}
	return nil
}

// RecentAlterations is [Folder.AlterationsFor] work that is about to begin. It makes do with a look of a moment ago.
func (f *Folder) RecentAlterations() int {
	f.mu.Lock()
	known, recent := f.alterations, time.Since(f.looked) < moment
	f.mu.Unlock()
	if recent {
		return known
	}
	return f.AlterationsFor(time.Now())
}

// KnownAlterations returns what [Folder.Alterations] last did.
func (f *Folder) KnownAlterations() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.alterations
}
