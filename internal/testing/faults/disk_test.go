//go:build slow && linux

package faults

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

// disk is a small file system that a test can fill.
type disk struct {
	t   *testing.T
	dir string
}

// onSmallDisk runs a test on a disk of its own. Mounting one takes privileges, so
// a user other than root runs the test again in new user and mount namespaces.
func onSmallDisk(t *testing.T, test func(disk)) {
	if os.Geteuid() != 0 {
		again := exec.Command(os.Args[0], append(os.Args[1:], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")...)
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("in a user namespace: %v\n%s", err, output)
		}
		return
	}
	d := disk{t, t.TempDir()}
	if err := syscall.Mount("tmpfs", d.dir, "tmpfs", 0, "size=48m"); err != nil {
		t.Fatalf("this test needs to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { testbed.Must(t, syscall.Unmount(d.dir, syscall.MNT_DETACH)) })
	test(d)
}

// fill takes all the room there is but for this many bytes.
func (d disk) fill(but int64) {
	file, err := os.OpenFile(filepath.Join(d.dir, "filler"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	testbed.Must(d.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
	info, err := file.Stat()
	testbed.Must(d.t, err)
	testbed.Must(d.t, errors.Join(file.Truncate(info.Size()-but), file.Close()))
}

func (d disk) free() { testbed.Must(d.t, os.RemoveAll(filepath.Join(d.dir, "filler"))) }

// awaitProbe waits until /readyz has this status and these words.
func awaitProbe(t *testing.T, probes http.Handler, status int, words string) {
	t.Helper()
	testbed.Eventually(t, "/readyz says "+words, func() bool {
		reply := httptest.NewRecorder()
		probes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/readyz", nil))
		body, _ := io.ReadAll(reply.Body)
		return reply.Code == status && strings.Contains(string(body), words)
	})
}

func expectDiskFull(t *testing.T, corpus *store.Corpus) {
	t.Helper()
	_, err := store.Retry(t.Context(), corpus.Conn(), func(ctx context.Context) (uint64, error) {
		return corpus.Docs.Publish(ctx, "refused", bytes.Repeat([]byte(`{"text":"refused"}`+"\n"), 1000))
	})
	if !schema.HasCode(err, schema.CodeDiskFull) {
		t.Fatalf("documents for a full disk got %v", err)
	}
}

func TestSlowNothingIsLostOnAFullDisk(t *testing.T) {
	onSmallDisk(t, func(d disk) {
		t.Logf("seed %d", *seed)
		options := embedded.Options{Options: broker.Options{Dir: filepath.Join(d.dir, "store"), Listen: "127.0.0.1:0"}}
		node, err := embedded.Start(options)
		testbed.Must(t, err)
		t.Cleanup(func() { node.Close() })
		options.Listen = node.Broker.Address
		conn, err := broker.Remote{URL: options.Listen}.Connect(t.Context(), options.Log)
		testbed.Must(t, err)
		t.Cleanup(conn.Close)
		catalog, err := store.NewCatalog(conn)
		testbed.Must(t, err)
		r := &trial{t: t, random: rand.New(rand.NewPCG(*seed, 0)), subscriber: subscribe(t, conn, "faults")}
		r.corpus, _, err = catalog.Create(t.Context(), testbed.Settings(t, "faults"))
		testbed.Must(t, err)
		r.producer = &producer{corpus: r.corpus, random: rand.New(rand.NewPCG(*seed, 1))}
		var producing sync.WaitGroup
		producing.Go(func() { r.producer.run(t.Context(), t) })
		t.Cleanup(producing.Wait)
		r.awaitScores()

		probes := web.Probes("", func() *nats.Conn { return conn })
		for _, round := range []struct {
			left    int64
			restart bool
		}{{}, {left: 8 << 20}, {restart: true}, {}} {
			r.linger(time.Second)
			r.producer.hurry.Store(round.left == 0) // Then a write meets the full disk before the broker has looked.
			r.linger(50 * time.Millisecond)
			d.fill(round.left)
			awaitProbe(t, probes, http.StatusServiceUnavailable, "disk full")
			r.producer.hurry.Store(false)
			if round.restart {
				node.Close()
				restarted, err := embedded.Start(options)
				testbed.Must(t, err)
				node = restarted
			}
			expectDiskFull(t, r.corpus)
			// What is committed can be read. With the reserve left, so can all that is confirmed.
			committed, err := remote.Ask(t.Context(), conn, "faults", terms.Stats, schema.Query{MinAsOf: new(uint64)})
			if err != nil || committed.AsOf < r.answered {
				t.Fatalf("%+v: got %+v and %v, after an answer as of %d", round, committed, err, r.answered)
			}
			if round.left > 0 {
				r.checkCounts()
			} else if _, err := remote.Ask(t.Context(), conn, "faults", terms.Stats, schema.Query{}); err != nil && !schema.HasCode(err, schema.CodeDiskFull) {
				t.Fatalf("%+v: a query got %v", round, err)
			}
			d.free()
			awaitProbe(t, probes, http.StatusOK, "ok")
			r.awaitScores()
			r.checkCounts()
		}
		if report := must(r, r.corpus.Counts.Verify); !report.OK {
			t.Errorf("verify found %+v", report)
		}
	})
}

// The broker keeps a stream in files of 8 MB at most, and a write that begins a new one fails in its own way.
func TestSlowAFailedWriteLeavesItsStreamAsItWas(t *testing.T) {
	publish := func(size int) func(context.Context, jetstream.JetStream, jetstream.Stream) error {
		return func(ctx context.Context, js jetstream.JetStream, _ jetstream.Stream) error {
			_, err := js.Publish(ctx, "kept", make([]byte, size))
			return err
		}
	}
	for name, write := range map[string]func(context.Context, jetstream.JetStream, jetstream.Stream) error{
		"append":   publish(64 << 10),
		"new file": publish(8 << 20),
		"purge":    func(ctx context.Context, _ jetstream.JetStream, s jetstream.Stream) error { return s.Purge(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			onSmallDisk(t, func(d disk) {
				// Room comes back the moment that the write has failed, so the server can save what it then believes.
				log := zerolog.New(io.Discard).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
					if store.SaysNoSpace(message) {
						d.free()
					}
				}))
				held, err := broker.Start(broker.Options{Dir: d.dir, Listen: "127.0.0.1:0", Log: log})
				testbed.Must(t, err)
				t.Cleanup(held.Close)
				conn, err := nats.Connect(held.Address, nats.ReconnectWait(50*time.Millisecond), nats.MaxReconnects(-1))
				testbed.Must(t, err)
				t.Cleanup(conn.Close)
				js, err := jetstream.New(conn)
				testbed.Must(t, err)
				stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "KEPT", Subjects: []string{"kept"}})
				testbed.Must(t, err)
				// The broker may see the full disk first, and refuse the write. Then it is tried again.
				var stored uint64
				testbed.Eventually(t, "a write fails and the broker restarts", func() bool {
					if publish(100)(t.Context(), js, stream) != nil {
						return false
					}
					stored++
					d.fill(0)
					defer d.free()
					ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
					defer cancel()
					if write(ctx, js, stream) == nil {
						t.Fatal("a full disk took a write")
					}
					<-ctx.Done()
					return conn.Stats().Reconnects > 0
				})
				testbed.Eventually(t, "the stream takes a write", func() bool { return publish(100)(t.Context(), js, stream) == nil })
				info, err := stream.Info(t.Context())
				testbed.Must(t, err)
				if state := info.State; state.FirstSeq != 1 || state.LastSeq != stored+1 || state.Msgs != stored+1 {
					t.Errorf("after %d confirmed messages the stream is %+v", stored+1, state)
				}
			})
		})
	}
}

func TestSlowAnExternalBrokersFullDiskIsNamed(t *testing.T) {
	onSmallDisk(t, func(d disk) {
		start := func() (*server.Server, *store.Corpus, http.Handler) {
			s, err := server.NewServer(&server.Options{
				Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
				JetStream: true, StoreDir: d.dir, JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 1 << 40,
			})
			testbed.Must(t, err)
			s.Start()
			t.Cleanup(s.Shutdown)
			testbed.Eventually(t, "the broker is ready", func() bool { return s.ReadyForConnections(time.Second) })
			corpus := testbed.Corpus(t, testbed.Env(t, s.ClientURL()), testbed.Settings(t, "faults"))
			return s, corpus, web.Probes("", corpus.Conn)
		}
		expectConfirmed := func(corpus *store.Corpus, want uint64) {
			t.Helper()
			if seq, err := corpus.Docs.Publish(t.Context(), store.NewID(), []byte(`{"text":"oak"}`)); seq != want {
				t.Fatalf("got sequence %d and %v, want %d", seq, err, want)
			}
		}
		s, corpus, probes := start()
		expectConfirmed(corpus, 1)
		awaitProbe(t, probes, http.StatusOK, "ok")
		d.fill(0)
		expectDiskFull(t, corpus)
		d.free()
		awaitProbe(t, probes, http.StatusServiceUnavailable, "restart nats-server")
		s.Shutdown()
		_, corpus, probes = start()
		awaitProbe(t, probes, http.StatusOK, "ok")
		expectConfirmed(corpus, 2)
		if first, _, err := corpus.Docs.Extent(t.Context()); first != 1 {
			t.Errorf("the stream begins at %d (%v)", first, err)
		}
	})
}
