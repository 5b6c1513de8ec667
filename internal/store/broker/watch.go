package broker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// watchDisk refuses what the disk has no room for, and restarts the server after a failed write or for a repair, until Close.
//
// Another program can fill the disk between two looks. nats-server then leaves the write unanswered,
// and every later one to that stream too, until it has opened the stream's files again.
func (e *Embedded) watchDisk() {
	const poll = time.Second
	for {
		select {
		case <-e.closing:
			return
		case <-e.log.writeFailed:
			e.stopAfterFailure()
		case stream := <-e.rescans:
			e.log.log.Warn().Str("stream", stream).Msg("restarting the broker to read a damaged stream through; its clients will reconnect")
			e.stop()
			e.forgetIndexes([]string{stream})
		case <-time.After(poll - time.Duration(time.Now().UnixNano())%poll): // The stages wake on this beat too.
			left := roomIn(e.options.Dir)
			// With less than the reserve, the write that failed would fail again, and restart the server each time.
			if e.room == roomForNothing && (left != roomForAll || !takesWrites(e.options.Dir)) {
				left = roomForNothing
			}
			e.allow(left)
		}
		if e.server.Load() == nil {
			if err := e.start(); err != nil {
				e.log.log.Error().Err(err).Msg("trying again")
			}
		}
		if !e.announced {
			_ = e.announce() // It is tried until there is room.
		}
	}
}

func (e *Embedded) stopAfterFailure() {
	// confirmTime lets the writes that did succeed be confirmed, so that nobody sends them again.
	const confirmTime = 100 * time.Millisecond
	e.allow(roomForNothing)
	time.Sleep(confirmTime)
	e.log.log.Warn().Msg("restarting the broker after a failed write; its clients will reconnect")
	e.stop()
}

// allow has the broker take only the writes that there is room for.
func (e *Embedded) allow(left room) {
	if left == e.room {
		return
	}
	// A short command shows errors alone, and reports the refusal itself if it meets one.
	switch e.room = left; left {
	case roomForAll:
		e.log.log.Info().Msg("the disk has room again")
	case roomForCommits:
		e.log.log.Warn().Str("store", e.options.Dir).Msgf("disk full: refusing documents until %d MiB are free", reserveBytes>>20)
	case roomForNothing:
		e.log.log.Warn().Str("store", e.options.Dir).Msgf("disk full: refusing all writes until %d MiB are free", reserveBytes>>20)
	}
	if s := e.server.Load(); s != nil {
		if err := e.refuse(s); err != nil {
			e.log.log.Error().Err(err).Msg("cannot refuse writes")
		}
	}
}

// refuse brings the server's refusals in line with e.room.
func (e *Embedded) refuse(s *server.Server) (err error) {
	subjects := refusedSubjects(s, e.room)
	if e.refuser == nil {
		if e.refuser, err = startRefuser(s, e.options.Token, e.rescans); err != nil {
			return err
		}
	}
	for _, old := range e.refused {
		if !slices.Contains(subjects, old) {
			s.GlobalAccount().RemoveMapping(old)
		}
	}
	e.refused = subjects
	return divert(s, subjects)
}

// forgetIndexes has the next server read these streams from their messages, as after a crash.
// An index is only a summary. One that is saved after a failed write can count the message that was never stored,
// which would then seem to be lost.
func (e *Embedded) forgetIndexes(streams []string) {
	for _, stream := range streams {
		index := filepath.Join(e.options.Dir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams", stream, "msgs", "index.db")
		if err := os.Remove(index); err != nil && !errors.Is(err, fs.ErrNotExist) {
			e.log.log.Warn().Err(err).Msg("cannot remove a stream's index")
		}
	}
}
