package broker

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/fqstream/fqstream/internal/store/space"
)

// room is what the disk of a store still has space for.
type room int

const (
	roomForAll room = iota
	// roomForCommits takes no new documents, and leaves the reserve for counting those that are confirmed.
	roomForCommits
	// roomForNothing takes no write at all. The store can still be read.
	roomForNothing
)

const (
	// reserveBytes of free space are needed to take new documents.
	reserveBytes = 16 << 20
	// floorBytes of free space are needed to write anything.
	floorBytes = 1 << 20
)

func roomIn(dir string) room {
	switch free, known := space.Free(dir); {
	case !known || free >= reserveBytes:
		return roomForAll
	case free >= floorBytes:
		return roomForCommits
	}
	return roomForNothing
}

// IsFull reports whether the disk of a store has no room even for a small file.
func IsFull(dir string) bool { return roomIn(dir) == roomForNothing }

// takesWrites tries a real write, since a quota or a lack of inodes does not show in the free space.
func takesWrites(dir string) bool {
	path := filepath.Join(dir, "room.tmp")
	file, err := os.Create(path)
	if err != nil {
		return false
	}
	_, err = io.CopyN(file, rand.Reader, floorBytes) // A disk that compresses would find room for zeros.
	return errors.Join(err, file.Sync(), file.Close(), os.Remove(path)) == nil
}
