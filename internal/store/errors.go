package store

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// JetStream's error codes that the client library does not name.
const (
	codeNoPeers           jetstream.ErrorCode = 10005
	codeNoLeader          jetstream.ErrorCode = 10008
	codeOffline           jetstream.ErrorCode = 10118
	codeNoStorage         jetstream.ErrorCode = 10047
	codeSubjectsOverlap   jetstream.ErrorCode = 10065
	codeNotClustered      jetstream.ErrorCode = 10074
	codeStreamFull        jetstream.ErrorCode = 10077
	codeDuplicateUnderWay jetstream.ErrorCode = 10158
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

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
		return schema.Errorf(schema.CodeUnavailable, "JetStream does not answer on this broker: start nats-server with -js")
	case hasCode(err, codeNoStorage):
		return errors.New("the broker cannot reserve that much storage: lower --max-bytes, or raise its max_file_store")
	case hasCode(err, codeNoPeers):
		return fmt.Errorf("the cluster has too few servers with room for it: lower --replicas or --max-bytes, or wait until all have started (%w)", err)
	case hasCode(err, codeNotClustered):
		return errors.New("this broker is not a cluster: use --replicas 1")
	}
	return err
}

// Permanent reports whether trying again would meet the same error.
func Permanent(err error) bool {
	return errors.Is(err, columnar.ErrDamaged) || errors.Is(err, columnar.ErrTooNew)
}
