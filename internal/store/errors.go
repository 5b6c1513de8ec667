package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// JetStream's error codes that the client library does not name.
const (
	codeAccountFull       jetstream.ErrorCode = 10002
	codeNoPeers           jetstream.ErrorCode = 10005
	codeNoLeader          jetstream.ErrorCode = 10008
	codeNoResources       jetstream.ErrorCode = 10023
	codeTooManyConsumers  jetstream.ErrorCode = 10026
	codeTooManyStreams    jetstream.ErrorCode = 10027
	codeNoMemory          jetstream.ErrorCode = 10028
	codeNoStorage         jetstream.ErrorCode = 10047
	codeInvalidStream     jetstream.ErrorCode = 10052
	codeSubjectsOverlap   jetstream.ErrorCode = 10065
	codeNotClustered      jetstream.ErrorCode = 10074
	codeStoreFailed       jetstream.ErrorCode = 10077
	codeMaxBytesRequired  jetstream.ErrorCode = 10113
	codeOffline           jetstream.ErrorCode = 10118
	codeNoTier            jetstream.ErrorCode = 10120
	codeStreamTooLarge    jetstream.ErrorCode = 10122
	codeDuplicateUnderWay jetstream.ErrorCode = 10158
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

// says tells apart the causes that share a code.
func says(err error, code jetstream.ErrorCode, words string) bool {
	return hasCode(err, code) && strings.Contains(err.Error(), words)
}

// isFull reports whether a stream refused a message because of its own limit, and not because it could not write.
func isFull(err error) bool { return says(err, codeStoreFailed, "maximum bytes exceeded") }

// ignoreMissing treats a stream that is not there as success.
func ignoreMissing(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

// explain adds the remedy to the broker's errors that a user can mend.
func explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled),
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return schema.Errorf(schema.CodeUnavailable, "JetStream does not answer on this broker: start nats-server with -js, or on a leaf node give --js-domain")
	case hasCode(err, codeNoPeers):
		return fmt.Errorf("the cluster has too few servers with room for it: lower --replicas or --max-bytes, or wait until all have started (%w)", err)
	case hasCode(err, codeNotClustered):
		return errors.New("this broker is not a cluster: use --replicas 1")
	}
	return explainLimit(err)
}

// Permanent reports whether trying again would meet the same error.
func Permanent(err error) bool {
	return errors.Is(err, columnar.ErrDamaged) || errors.Is(err, columnar.ErrTooNew)
}
