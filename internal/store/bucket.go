package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Bucket is an Object Store of immutable objects, which the `nats` tool can read.
//
// It moves chunks by single requests, and not through the library's Put and Get.
// Those cannot send a lost chunk again, and Get needs a consumer, which a cluster
// may place on a server that has just died.
type Bucket struct {
	name   string
	stream *stream
	// replicas is the same stream, read from any server. That is faster, but may lag.
	replicas *stream
	// fetching is held while a chunk of a large object is fetched. A broker disconnects a client
	// that cannot take all that it has asked for within the write deadline.
	fetching chan struct{}
}

func newBucket(js jetstream.JetStream, name string) *Bucket {
	return &Bucket{
		name: name, fetching: make(chan struct{}, 1),
		stream: &stream{js: js, name: "OBJ_" + name}, replicas: &stream{js: js, name: "OBJ_" + name, direct: true},
	}
}

// provision makes the stream of an Object Store, with the shortest window for duplicates. No chunk
// has a message id, but a broker that starts reads every message of that window to look for some.
//
// No object nears the limit on chunks. Having one makes the broker write blocks of 4 MiB and not 8, and it holds the recent blocks in memory.
func (b *Bucket) provision(ctx context.Context, replicas int) error {
	return declare(ctx, b.stream.js, jetstream.StreamConfig{
		Name: b.stream.name, Subjects: []string{b.chunkSubject(">"), b.infoPrefix() + ">"}, Replicas: replicas,
		Discard: jetstream.DiscardNew, AllowRollup: true, AllowDirect: true, Duplicates: 100 * time.Millisecond, MaxMsgsPerSubject: math.MaxInt32,
	}, b.stream.js.CreateOrUpdateStream)
}

func (b *Bucket) chunkSubject(id string) string { return "$O." + b.name + ".C." + id }
func (b *Bucket) infoPrefix() string            { return "$O." + b.name + ".M." }

func (b *Bucket) infoSubject(name string) string {
	return b.infoPrefix() + base64.URLEncoding.EncodeToString([]byte(name))
}

func digest(data []byte) string {
	hash := sha256.New()
	hash.Write(data)
	return jetstream.GetObjectDigestValue(hash)
}

// put stores an object under a name that has never been used. Each chunk is
// appended by compare-and-set, so one that is sent twice is stored once.
func (b *Bucket) put(ctx context.Context, name string, data []byte) error {
	const chunkBytes = 2000 << 10 // Each chunk costs a round trip and a disk sync.
	info := jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: b.name, NUID: rand.Text(), Size: uint64(len(data))}
	digested := make(chan string, 1)
	go func() { digested <- digest(data) }()
	var revision uint64
	for chunk := range slices.Chunk(data, min(chunkBytes, int(b.stream.js.Conn().MaxPayload())-headerBytes)) {
		var err error
		if revision, err = (cell{b.stream, b.chunkSubject(info.NUID)}).swap(ctx, revision, chunk); err != nil {
			return err
		}
		info.Chunks++
	}
	info.Digest = <-digested
	encoded, err := json.Marshal(info)
	if err == nil {
		_, err = cell{b.stream, b.infoSubject(name)}.swap(ctx, 0, encoded)
	}
	return err
}

// errNoObject means that the stream's leader does not have an object, or all of it.
var errNoObject = errors.New("missing")

func (b *Bucket) get(ctx context.Context, name string) ([]byte, error) {
	info, err := b.describe(ctx, b.infoSubject(name))
	if err != nil {
		return nil, err
	}
	data, err := b.gather(ctx, b.replicas, info)
	if err != nil && ctx.Err() == nil {
		// Only the leader's word is final: a replica may not have caught up.
		data, err = b.gather(ctx, b.stream, info)
	}
	return data, err
}

func (b *Bucket) gather(ctx context.Context, from *stream, info *jetstream.ObjectInfo) ([]byte, error) {
	data, hash := make([]byte, 0, info.Size), sha256.New()
	for next := uint64(1); uint64(len(data)) < info.Size; {
		chunk, err := b.fetch(ctx, from, info, next)
		if err != nil {
			return nil, objectError(err)
		}
		data, next = append(data, chunk.Data...), chunk.Sequence+1
		hash.Write(chunk.Data)
	}
	if jetstream.GetObjectDigestValue(hash) != info.Digest {
		return nil, fmt.Errorf("%w: its SHA-256 is not the one that was stored with it", columnar.ErrDamaged)
	}
	return data, nil
}

// fetch returns an object's first chunk from this sequence on.
func (b *Bucket) fetch(ctx context.Context, from *stream, info *jetstream.ObjectInfo, seq uint64) (*jetstream.RawStreamMsg, error) {
	const largeBytes = 256 << 10
	if info.Size > largeBytes {
		select {
		case b.fetching <- struct{}{}:
			defer func() { <-b.fetching }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return from.get(ctx, seq, jetstream.WithGetMsgSubject(b.chunkSubject(info.NUID)))
}

func (b *Bucket) describe(ctx context.Context, infoSubject string) (*jetstream.ObjectInfo, error) {
	message, err := b.stream.last(ctx, infoSubject)
	if err != nil {
		return nil, objectError(err)
	}
	info := new(jetstream.ObjectInfo)
	if err := json.Unmarshal(message.Data, info); err != nil {
		return nil, fmt.Errorf("%w: its description cannot be read: %w", columnar.ErrDamaged, err)
	}
	if info.ModTime = message.Time; info.Deleted {
		return nil, errNoObject
	}
	return info, nil
}

func objectError(err error) error {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return errNoObject
	}
	return err
}

// remove purges an object. The library's Delete would leave a marker for ever.
func (b *Bucket) remove(ctx context.Context, name string) error {
	info, err := b.describe(ctx, b.infoSubject(name))
	if errors.Is(err, errNoObject) {
		return nil
	}
	if err == nil {
		err = b.stream.purge(ctx, jetstream.WithPurgeSubject(b.infoSubject(name)))
	}
	if err != nil {
		return err
	}
	return b.stream.purge(ctx, jetstream.WithPurgeSubject(b.chunkSubject(info.NUID)))
}

// names lists the objects in one request.
func (b *Bucket) names(ctx context.Context) ([]string, error) {
	subjects, err := b.stream.subjects(ctx, b.infoPrefix()+"*")
	var names []string
	for _, subject := range subjects {
		if name, err := base64.URLEncoding.DecodeString(strings.TrimPrefix(subject, b.infoPrefix())); err == nil {
			names = append(names, string(name))
		}
	}
	return names, err
}

// list describes the objects, at a request for each.
func (b *Bucket) list(ctx context.Context) ([]*jetstream.ObjectInfo, error) {
	names, err := b.names(ctx)
	if err != nil {
		return nil, err
	}
	var objects []*jetstream.ObjectInfo
	for _, name := range names {
		switch info, err := b.describe(ctx, b.infoSubject(name)); {
		case err == nil:
			objects = append(objects, info)
		case !errors.Is(err, errNoObject):
			return nil, err
		}
	}
	return objects, nil
}

// removeOrphanChunks purges what interrupted puts left, if it is older than minAge.
func (b *Bucket) removeOrphanChunks(ctx context.Context, minAge time.Duration) error {
	info, err := b.stream.info(ctx, b.chunkSubject("*"))
	if err != nil || uint64(2*len(info.State.Subjects)) == info.State.NumSubjects {
		return err
	}
	objects, err := b.list(ctx)
	if err != nil {
		return err
	}
	for _, object := range objects {
		delete(info.State.Subjects, b.chunkSubject(object.NUID))
	}
	for subject := range info.State.Subjects {
		last, err := b.stream.last(ctx, subject)
		if err == nil && info.TimeStamp.Sub(last.Time) >= minAge {
			err = b.stream.purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}
