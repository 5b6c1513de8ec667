package store

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// EmbeddedPrefix begins the server name of every embedded broker.
const EmbeddedPrefix = "fqstream-embedded-"

func isEmbedded(conn *nats.Conn) bool {
	return strings.HasPrefix(conn.ConnectedServerName(), EmbeddedPrefix)
}

// Refusal is how an embedded broker describes a write that it has no room for.
const Refusal = "disk full: the broker has no room for writes; free some space on the disk of its store"

// No stream has these names. A client that asks an embedded broker about one gets the [Refusal]
// in place of "not found" for as long as it refuses documents, or all writes.
const (
	AskDocuments = "FQ_ROOM_FOR_DOCUMENTS"
	AskWrites    = "FQ_ROOM_FOR_WRITES"
)

var noSpace = regexp.MustCompile(`(?i)no space left|dis[kc] quota exceeded|not enough space on the disk|the disk is full`)

// SaysNoSpace reports whether a text quotes some system's error for a full disk. nats-server passes on only the words.
func SaysNoSpace(text string) bool { return noSpace.MatchString(text) }

var (
	errRefused = schema.Errorf(schema.CodeDiskFull, "%s", Refusal)
	// A nats-server remembers a failed write, and fails every later one to that stream.
	errStuck = schema.Errorf(schema.CodeDiskFull, "disk full: the broker failed to write; free some space on its disk, and then restart nats-server")
	// A nats-server of a cluster, and any older one, turns JetStream off instead.
	errTurnedOff = schema.Errorf(schema.CodeUnavailable,
		"JetStream is off on this broker: if its log says \"out of resources\", free some space on its disk, and then restart nats-server")
)

// diskPatience bounds a question about the disk that is asked only to explain another failure.
const diskPatience = 2 * time.Second

// CheckDisk returns an error if the broker is known to take no documents for lack of room. It changes nothing.
func CheckDisk(ctx context.Context, conn *nats.Conn) error {
	return askAboutDisk(ctx, conn, AskDocuments)
}

// askAboutDisk puts the question to an embedded broker. Any other has its streams tried instead.
func askAboutDisk(ctx context.Context, conn *nats.Conn, question string) error {
	catalog, err := NewCatalogIn(conn, Domain(ctx))
	if err != nil {
		return err
	}
	js := catalog.js
	if !isEmbedded(conn) {
		return findStuckStream(ctx, js)
	}
	_, err = js.Stream(ctx, question)
	return diskFullIn(err)
}

// findStuckStream looks for a stream of ours whose write has failed. A nats-server leaves such a write unanswered, and
// its description of the stream shows nothing. But it does give the cause when asked to delete a message that cannot exist.
func findStuckStream(ctx context.Context, js jetstream.JetStream) error {
	const noSuchMessage = math.MaxInt64
	ctx, cancel := context.WithCancel(ctx) // This ends the listing.
	defer cancel()
	streams := js.ListStreams(ctx)
	for info := range streams.Info() {
		config := info.Config
		// A stream with replicas moves to a server that has room.
		if !strings.HasPrefix(strings.TrimPrefix(config.Name, "OBJ_"), "FQ_") || config.Storage != jetstream.FileStorage || config.Replicas > 1 {
			continue
		}
		handle, err := js.Stream(ctx, config.Name)
		if err == nil {
			err = handle.DeleteMsg(ctx, noSuchMessage)
		}
		if full := diskFullIn(err); full != nil {
			return full
		}
	}
	if err := streams.Err(); errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, nats.ErrNoResponders) {
		return errTurnedOff
	}
	return nil
}

// diskFullIn returns the error for a full disk if err quotes the broker's words for one, and otherwise nil.
func diskFullIn(err error) error {
	switch {
	case err == nil:
	case strings.Contains(err.Error(), Refusal):
		return errRefused
	case SaysNoSpace(err.Error()):
		return errStuck
	}
	return nil
}

// OrDiskFull returns an error with [schema.CodeDiskFull] if a full disk is behind err, and otherwise err.
func OrDiskFull(ctx context.Context, conn *nats.Conn, err error) error {
	known, coded := errors.AsType[*schema.Error](err)
	if err == nil || coded && known.Code != schema.CodeUnavailable {
		return err // Such a message may quote a user's words.
	}
	_, fromBroker := errors.AsType[*jetstream.APIError](err)
	full := diskFullIn(err)
	if full != nil && (coded || fromBroker) { // Any other error may be about a file of this process.
		if isEmbedded(conn) {
			return errRefused // It needs no restart.
		}
		return full
	}
	if errors.Is(err, errSilent) {
		ctx, cancel := context.WithTimeout(ctx, diskPatience)
		defer cancel()
		if full := askAboutDisk(ctx, conn, AskWrites); schema.HasCode(full, schema.CodeDiskFull) {
			return full
		}
	}
	return err
}

// diskWatch spares a caller from waiting for a commit that there is no room for.
type diskWatch struct {
	conn  *nats.Conn
	asked time.Time
	full  error
}

// stopsCommits asks the broker now and then, once the last commit is long enough ago to wonder.
func (w *diskWatch) stopsCommits(ctx context.Context, lastCommit time.Time) bool {
	const period = 2 * time.Second
	if time.Since(lastCommit) < period || time.Since(w.asked) < period {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, diskPatience)
	defer cancel()
	w.full, w.asked = askAboutDisk(ctx, w.conn, AskWrites), time.Now()
	return schema.HasCode(w.full, schema.CodeDiskFull)
}

func (w *diskWatch) explain(corpus string, asOf, wanted uint64) error {
	return schema.Errorf(schema.CodeDiskFull, "%v; until then corpus %q stays at message %d of %d, and confirmed documents are kept", w.full, corpus, asOf, wanted)
}
