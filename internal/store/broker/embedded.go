// Package broker starts the embedded NATS server, and connects to running ones.
package broker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/text/document"
)

// ErrHeld means that another process has the store open.
var ErrHeld = errors.New("another process holds the store")

const (
	lockFile   = "lock"
	holderFile = "holder.json"
)

// Holder tells other processes how to reach the broker that has a store open.
type Holder struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	Token   string `json:"token"`
	// Name is the server's, and new at each start.
	Name string `json:"name"`
	PID  int    `json:"pid"`
}

// ReadHolder returns the last holder of a store, which may have died since.
func ReadHolder(dir string) (Holder, error) {
	var holder Holder
	data, err := os.ReadFile(filepath.Join(dir, holderFile))
	if err == nil {
		err = json.Unmarshal(data, &holder)
	}
	return holder, err
}

// IsStore reports whether a broker has ever run on this folder.
func IsStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, server.JetStreamStoreDir))
	return err == nil
}

// Options say where an embedded broker keeps its store and how it is reached.
type Options struct {
	Dir string
	// Listen is a host and port. Port 0 takes a free one.
	Listen string
	// Token, if not empty, is required of every client.
	Token string
	Log   zerolog.Logger
}

// Embedded is a nats-server in this process, with its store locked.
type Embedded struct {
	Holder
	dir    string
	lock   *flock.Flock
	server *server.Server
}

// Start locks the store, creating it if need be, and starts a broker on it.
// Two servers on one store would both start, and lose confirmed messages.
func Start(options Options) (*Embedded, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the store: %w; choose another folder with --data", err)
	}
	e := &Embedded{dir: options.Dir, lock: flock.New(filepath.Join(options.Dir, lockFile))}
	locked, err := e.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the store: %w; choose another folder with --data", err)
	}
	if !locked {
		return nil, ErrHeld
	}
	_ = os.Remove(filepath.Join(e.dir, holderFile)) // There is one only after a crash.
	if err := e.start(options); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Embedded) start(options Options) error {
	const (
		startLimit = 5 * time.Minute
		// unlimited keeps the broker from refusing a stream because its limit, which
		// is seldom reached, could not be reserved beside those of other corpora.
		unlimited = 1 << 50
	)
	host, portText, err := net.SplitHostPort(options.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("cannot listen on %q: give a host and port, such as 127.0.0.1:4222", options.Listen)
	}
	settings := &server.Options{
		Host: host, Port: int(port), Authorization: options.Token, NoSigs: true,
		MaxPayload: int32(document.DefaultLimits.DocumentBytes + 1<<20),
		JetStream:  true, StoreDir: options.Dir, SyncAlways: true, DisableJetStreamBanner: true,
		JetStreamMaxStore: unlimited, JetStreamMaxMemory: unlimited,
	}
	if port == 0 {
		settings.Port = server.RANDOM_PORT
	}
	if e.server, err = server.NewServer(settings); err != nil {
		return fmt.Errorf("start the broker: %w", err)
	}
	log := &serverLog{log: options.Log.With().Str("stage", "broker").Logger()}
	e.server.SetLoggerV2(log, false, false, false)
	e.server.Start()
	for began := time.Now(); log.fatal.Load() == nil && time.Since(began) < startLimit; {
		if e.server.ReadyForConnections(10 * time.Millisecond) {
			return e.announce(options.Token)
		}
	}
	if fatal := log.fatal.Load(); fatal != nil {
		return fmt.Errorf("the broker cannot start: %s", *fatal)
	}
	return fmt.Errorf("the broker did not start within %s", startLimit)
}

func (e *Embedded) announce(token string) error {
	address := *e.server.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	e.Holder = Holder{Version: 1, Address: address.String(), Token: token, Name: e.server.Name(), PID: os.Getpid()}
	data, err := json.Marshal(e.Holder)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(e.dir, holderFile), data, 0o600)
}

// InProcessConn connects to the broker without a socket, which spares the kernel two copies of every message.
func (e *Embedded) InProcessConn() (net.Conn, error) { return e.server.InProcessConn() }

// Connections describes the open connections. Those from this process have no IP address.
func (e *Embedded) Connections() []*server.ConnInfo {
	report, err := e.server.Connz(nil)
	if err != nil {
		return nil // Only wrong options fail.
	}
	return report.Conns
}

// Close stops the broker and unlocks the store.
func (e *Embedded) Close() {
	_ = os.Remove(filepath.Join(e.dir, holderFile)) // The next holder removes it if this fails.
	if e.server != nil {
		// Describing the consumers drops the pulls of clients that have left, for which Shutdown would sleep 50 ms.
		_, _ = e.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Consumer: true})
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	_ = e.lock.Unlock() // The lock ends with the process in any case.
}

// serverLog passes on the server's errors, and keeps a fatal one for Start to return.
type serverLog struct {
	log   zerolog.Logger
	fatal atomic.Pointer[string]
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}
func (l *serverLog) Errorf(format string, args ...any)  { l.log.Warn().Msgf(format, args...) }
func (l *serverLog) Warnf(format string, args ...any)   { l.log.Debug().Msgf(format, args...) }
func (l *serverLog) Noticef(format string, args ...any) { l.log.Trace().Msgf(format, args...) }
func (l *serverLog) Debugf(string, ...any)              {}
func (l *serverLog) Tracef(string, ...any)              {}
