package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/columnar"
)

// Bucket is an Object Store of immutable objects. No name is ever written
// twice, since a failed overwrite breaks the old object.
type Bucket struct {
	name   string
	stream *stream

	mu     sync.Mutex
	cached jetstream.ObjectStore
}

func newBucket(js jetstream.JetStream, name string) *Bucket {
	return &Bucket{name: name, stream: &stream{js: js, name: "OBJ_" + name}}
}

func (b *Bucket) provision(ctx context.Context, replicas int) error {
	_, err := b.stream.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.name, Replicas: replicas})
	return err
}

func (b *Bucket) handle(ctx context.Context) (jetstream.ObjectStore, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cached == nil {
		handle, err := b.stream.js.ObjectStore(ctx, b.name)
		if err != nil {
			return nil, err
		}
		b.cached = handle
	}
	return b.cached, nil
}

// transferLimit is how long moving an object may take, at a slow megabyte a second.
func transferLimit(size uint64) time.Duration {
	return apiTimeout + time.Duration(size>>20)*time.Second
}

func (b *Bucket) put(ctx context.Context, name string, data []byte) error {
	const chunkBytes = 512 << 10 // Each chunk costs a disk sync.
	ctx, cancel := context.WithTimeout(ctx, transferLimit(uint64(len(data))))
	defer cancel()
	handle, err := b.handle(ctx)
	if err != nil {
		return err
	}
	chunk := min(chunkBytes, int(b.stream.js.Conn().MaxPayload())-headerBytes, len(data))
	_, err = handle.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}, bytes.NewReader(data))
	return err
}

// errNoObject means that an object is not there, or not yet on the replica that answered.
var errNoObject = errors.New("missing")

func (b *Bucket) get(ctx context.Context, name string) ([]byte, error) {
	handle, err := b.handle(ctx)
	if err != nil {
		return nil, err
	}
	info, err := handle.GetInfo(ctx, name)
	if err != nil {
		return nil, objectError(err)
	}
	ctx, cancel := context.WithTimeout(ctx, transferLimit(info.Size))
	defer cancel()
	object, err := handle.Get(ctx, name)
	if err != nil {
		return nil, objectError(err)
	}
	defer func() { _ = object.Close() }() // Reading reports every failure that matters.
	data := make([]byte, info.Size+1)     // Reading past the end checks the digest.
	size, err := io.ReadFull(object, data)
	if !errors.Is(err, io.ErrUnexpectedEOF) && err != nil {
		return nil, objectError(err)
	}
	return data[:size], nil
}

func objectError(err error) error {
	switch {
	case errors.Is(err, jetstream.ErrObjectNotFound):
		return errNoObject
	case errors.Is(err, jetstream.ErrDigestMismatch):
		return fmt.Errorf("%w: %w", columnar.ErrDamaged, err)
	}
	return err
}

// remove purges an object. The library's Delete would leave a marker for ever.
func (b *Bucket) remove(ctx context.Context, name string) error {
	handle, err := b.handle(ctx)
	if err != nil {
		return err
	}
	info, err := handle.GetInfo(ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, subject := range []string{b.subject("M", base64.URLEncoding.EncodeToString([]byte(name))), b.subject("C", info.NUID)} {
		if err := b.stream.purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bucket) subject(kind, last string) string { return "$O." + b.name + "." + kind + "." + last }

func (b *Bucket) list(ctx context.Context) ([]*jetstream.ObjectInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	handle, err := b.handle(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := handle.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	return objects, err
}

// removeOrphanChunks purges what interrupted puts left, if it is older than minAge.
// It works from the subjects that the stream's leader reports, since a listing can
// lag, and gives up if it cannot read whose chunks are whose.
func (b *Bucket) removeOrphanChunks(ctx context.Context, minAge time.Duration) error {
	info, err := b.stream.info(ctx, b.subject("*", "*"))
	if err != nil {
		return err
	}
	handle, err := b.stream.handle(ctx)
	if err != nil {
		return err
	}
	chunks := map[string]bool{}
	for subject := range info.State.Subjects {
		if strings.HasPrefix(subject, b.subject("C", "")) {
			chunks[subject] = true
		}
	}
	if 2*len(chunks) == len(info.State.Subjects) {
		return nil
	}
	for subject := range info.State.Subjects {
		if strings.HasPrefix(subject, b.subject("C", "")) {
			continue
		}
		var object jetstream.ObjectInfo
		message, err := handle.GetLastMsgForSubject(ctx, subject)
		if err == nil {
			err = json.Unmarshal(message.Data, &object)
		}
		if err != nil {
			return err
		}
		delete(chunks, b.subject("C", object.NUID))
	}
	for subject := range chunks {
		last, err := handle.GetLastMsgForSubject(ctx, subject)
		if err == nil && info.TimeStamp.Sub(last.Time) >= minAge {
			err = b.stream.purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
