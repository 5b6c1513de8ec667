// Package broker starts the embedded NATS server, and connects to running ones.
package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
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
	// Name is the server's, and new each time that the store is opened.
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

// Embedded is a nats-server in this process, with its store locked. After a full
// disk it replaces the server with a new one, at the same address and under the same name.
type Embedded struct {
	Holder
	options Options
	lock    *flock.Flock
	log     *serverLog
	// server is nil while it is being replaced.
	server atomic.Pointer[server.Server]

	rescans   chan string
	closing   chan struct{}
	closeOnce sync.Once
	watching  sync.WaitGroup

	// Between Start and Close, only watchDisk uses the rest.
	room      room
	refused   []string // subjects
	refuser   *nats.Conn
	announced bool
}

// Start locks the store, creating it if need be, and starts a broker on it.
// Two servers on one store would both start, and lose confirmed messages.
func Start(options Options) (*Embedded, error) {
	e, err := open(options)
	if err == nil || errors.Is(err, ErrHeld) || !store.SaysNoSpace(err.Error()) && !IsFull(options.Dir) {
		return e, err
	}
	return nil, schema.Errorf(schema.CodeDiskFull, "disk full: free some space for the store %s (%v)", options.Dir, err)
}

func open(options Options) (*Embedded, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the store: %w; choose another folder with --data", err)
	}
	e := &Embedded{
		Holder:  Holder{Version: 1, Token: options.Token, Name: store.EmbeddedPrefix + rand.Text(), PID: os.Getpid()},
		options: options, lock: flock.New(filepath.Join(options.Dir, lockFile)), closing: make(chan struct{}), rescans: make(chan string, 1),
		log: &serverLog{log: options.Log.With().Str("stage", "broker").Logger(), dir: options.Dir, writeFailed: make(chan struct{}, 1)},
	}
	locked, err := e.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the store: %w; choose another folder with --data", err)
	}
	if !locked {
		return nil, ErrHeld
	}
	_ = os.Remove(filepath.Join(options.Dir, holderFile)) // There is one only after a crash.
	if err := e.startFirst(); err != nil {
		e.Close()
		return nil, err
	}
	e.watching.Go(e.watchDisk)
	return e, nil
}

// startFirst starts the first server, and settles the address for those that replace it.
func (e *Embedded) startFirst() error {
	if e.allow(roomIn(e.options.Dir)); e.room == roomForNothing && !IsStore(e.options.Dir) {
		return errors.New("there is no room to make it")
	}
	if err := e.start(); err != nil {
		return err
	}
	address := *e.server.Load().Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(e.options.Listen) // start has read it.
	e.options.Listen = net.JoinHostPort(host, strconv.Itoa(address.Port))
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	e.Address = address.String()
	if err := e.announce(); err != nil && !store.SaysNoSpace(err.Error()) {
		return err
	}
	return nil
}

func (e *Embedded) start() error {
	// unlimited keeps the broker from refusing a stream because its limit, which
	// is seldom reached, could not be reserved beside those of other corpora.
	const unlimited = 1 << 50
	host, portText, err := net.SplitHostPort(e.options.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("cannot listen on %q: give a host and port, such as 127.0.0.1:4222", e.options.Listen)
	}
	settings := &server.Options{
		ServerName: e.Name, Host: host, Port: int(port), Authorization: e.Token, NoSigs: true,
		WriteDeadline: 10 * time.Minute, // A large message may take that long to cross a slow link.
		MaxPayload:    int32(document.DefaultLimits.DocumentBytes + 1<<20),
		JetStream:     true, StoreDir: e.options.Dir, SyncAlways: true, DisableJetStreamBanner: true,
		JetStreamMaxStore: unlimited, JetStreamMaxMemory: unlimited,
	}
	if port == 0 {
		settings.Port = server.RANDOM_PORT
	}
	s, err := server.NewServer(settings)
	if err != nil {
		return fmt.Errorf("start the broker: %w", err)
	}
	e.log.fatal.Store(nil)
	s.SetLoggerV2(e.log, false, false, false)
	// What the last server refused must be refused before any client can reconnect.
	if err = divert(s, e.refused); err == nil {
		s.Start()
		err = e.awaitReady(s)
	}
	if err == nil {
		err = e.refuse(s)
	}
	if err != nil {
		e.shutDown(s)
		return err
	}
	e.server.Store(s)
	return nil
}

func (e *Embedded) awaitReady(s *server.Server) error {
	const startLimit = 5 * time.Minute
	for began := time.Now(); time.Since(began) < startLimit; {
		if fatal := e.log.fatal.Load(); fatal != nil {
			return fmt.Errorf("the broker cannot start: %s", *fatal)
		}
		if s.ReadyForConnections(10 * time.Millisecond) {
			return nil
		}
	}
	return fmt.Errorf("the broker did not start within %s", startLimit)
}

// announce tells other processes how to reach the broker.
func (e *Embedded) announce() error {
	data, err := json.Marshal(e.Holder)
	if err == nil {
		err = os.WriteFile(filepath.Join(e.options.Dir, holderFile), data, 0o600)
	}
	e.announced = err == nil
	return err
}

// InProcessConn connects to the broker without a socket, which spares the kernel two copies of every message.
func (e *Embedded) InProcessConn() (net.Conn, error) {
	s := e.server.Load()
	if s == nil {
		return nil, server.ErrServerNotRunning
	}
	return s.InProcessConn()
}

// Connections describes the clients' open connections. Those from this process have no IP address.
func (e *Embedded) Connections() []*server.ConnInfo {
	s := e.server.Load()
	if s == nil {
		return nil
	}
	report, err := s.Connz(nil)
	if err != nil {
		return nil // Only wrong options fail.
	}
	return slices.DeleteFunc(report.Conns, func(c *server.ConnInfo) bool { return c.Name == refuserName })
}

// Close stops the broker and unlocks the store.
func (e *Embedded) Close() {
	e.closeOnce.Do(func() {
		close(e.closing)
		e.watching.Wait()
		_ = os.Remove(filepath.Join(e.options.Dir, holderFile)) // The next holder removes it if this fails.
		e.stop()
		_ = e.lock.Unlock() // The lock ends with the process in any case.
	})
}

func (e *Embedded) stop() {
	if s := e.server.Swap(nil); s != nil {
		e.shutDown(s)
	}
}

func (e *Embedded) shutDown(s *server.Server) {
	if e.refuser != nil {
		e.refuser.Close()
		e.refuser = nil
	}
	// Describing the consumers drops the pulls of clients that have left, for which Shutdown would sleep 50 ms.
	_, _ = s.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Consumer: true})
	s.Shutdown()
	s.WaitForShutdown()
	e.forgetIndexes(e.log.takeFailedStreams())
	e.finishPurges()
}

// finishPurges deletes the files of purged messages. The server moves them aside and deletes them
// in the background, so a command that ends just after its commit would leave them until the next.
func (e *Embedded) finishPurges() {
	streams := filepath.Join(e.options.Dir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams")
	entries, _ := os.ReadDir(streams) // The next server deletes whatever stays.
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(streams, entry.Name(), "__msgs__"))
	}
}
