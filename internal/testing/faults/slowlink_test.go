//go:build slow && linux

package faults

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/backup"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// throttle passes on what is written to it at 1 Mbit/s, and counts it.
type throttle struct {
	to     net.Conn
	passed *atomic.Int64
}

func (t throttle) Write(data []byte) (int, error) {
	const bytesASecond = 125_000
	time.Sleep(time.Duration(len(data)) * time.Second / bytesASecond)
	t.passed.Add(int64(len(data)))
	return t.to.Write(data)
}

// throttled returns an address that leads slowly to the target, and the count of bytes that cross, either way.
func throttled(t *testing.T, target string) (string, *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	passed := new(atomic.Int64)
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(throttle{to, passed}, from)
		_ = to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", target); err == nil {
				go pump(far, near)
				go pump(near, far)
			}
		}
	}()
	return listener.Addr().String(), passed
}

// One message takes longer to cross than a request, or a ping, may otherwise go unanswered.
func TestSlowLinkCarriesEverythingOnce(t *testing.T) {
	s, _ := testbed.Configured(t, "max_payload: 17MB\njetstream { max_file_store: 100GB, max_memory_store: 100GB }")
	env := testbed.Env(t, s.ClientURL())
	near := testbed.Corpus(t, env, testbed.Settings(t, "slow"))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	defer func() { _ = stages.Stop(nil) }()
	address, passed := throttled(t, s.Addr().String())
	conn, err := broker.Remote{URL: address}.Connect(t.Context(), zerolog.Nop())
	testbed.Must(t, err)
	defer conn.Close()
	catalog, err := store.NewCatalog(conn)
	testbed.Must(t, err)
	far, err := catalog.Open(t.Context(), near.Name())
	testbed.Must(t, err)
	expectOnce := func(what string, size int) {
		const overhead = 64 << 10
		t.Logf("%s of %d bytes moved %d", what, size, passed.Load())
		if moved := passed.Swap(0); moved > int64(size+overhead) || conn.Stats().Reconnects > 0 {
			t.Errorf("%s of %d bytes moved %d, with %d reconnections", what, size, moved, conn.Stats().Reconnects)
		}
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	edits := []testbed.Edit{{ID: "long", Text: new(strings.Repeat("oak elm ", 220_000))}}
	for i := range 1500 {
		edits = append(edits, testbed.Edit{ID: fmt.Sprint(i), Text: new(fmt.Sprintf("oak %x %x", random.Uint64(), random.Uint64()))})
	}
	lines, publisher := testbed.Lines(edits), feed.NewPublisher(t.Context(), far)
	for line := range bytes.Lines(lines) {
		testbed.Must(t, publisher.Add(bytes.TrimSpace(line)))
	}
	_, err = publisher.Close()
	testbed.Must(t, err)
	expectOnce("a feed", len(lines))

	var file bytes.Buffer
	_, err = backup.Write(t.Context(), far, &file)
	testbed.Must(t, err)
	size := file.Len()
	expectOnce("a backup", size)

	copied, err := backup.Open(&file)
	testbed.Must(t, err)
	copied.Settings.Name = "restored"
	restored, err := copied.Restore(t.Context(), catalog)
	testbed.Must(t, err)
	expectOnce("a restore", size)

	snapshot, err := store.NewReader(restored).Snapshot(t.Context(), store.NeedCategories)
	testbed.Must(t, err)
	expectOnce("loading", size)
	testbed.Must(t, testbed.Recount([][]testbed.Edit{edits}).Differs(snapshot))
}
