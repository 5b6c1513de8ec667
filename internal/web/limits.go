package web

import "time"

// Limits bound what HTTP clients can make a server hold or wait for.
type Limits struct {
	// BodyBytes bounds a body, both as sent and with its gzip undone.
	BodyBytes int64
	// HeldBytes bounds the bodies of all open requests together.
	HeldBytes int64
	// Documents bounds the documents of one request.
	Documents int
	// Requests bounds the open queries, and apart from them the open uploads, so that
	// a rush of queries stops no feed. Streams bounds the open event streams.
	Requests, Streams int
	// BacklogBytes is how far an event stream may fall behind before it is dropped.
	BacklogBytes int
	// BodyTime is how long a body may take to arrive, and WriteTime how long a client may take to read one write.
	BodyTime, WriteTime time.Duration
}

// DefaultLimits are those that docs/http.md states.
var DefaultLimits = Limits{
	BodyBytes:    32 << 20,
	HeldBytes:    256 << 20,
	Documents:    100_000,
	Requests:     1000,
	Streams:      1000,
	BacklogBytes: 8 << 20,
	BodyTime:     time.Minute,
	WriteTime:    30 * time.Second,
}

// The limits of every HTTP server, including a worker's.
const (
	headerTime  = 10 * time.Second
	headerBytes = 64 << 10
	idleTime    = 2 * time.Minute
	// drainTime is how long open requests may take to finish at a shutdown.
	drainTime = 3 * time.Second
)
