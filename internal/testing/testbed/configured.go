package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Configured starts a nats-server on a free loopback port, with this text as its configuration file.
func Configured(t testing.TB, format string, args ...any) (*server.Server, *server.Options) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nats.conf")
	Must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	options, err := server.ProcessConfigFile(path)
	Must(t, err)
	options.Host, options.Port, options.StoreDir, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, t.TempDir(), true, true
	s, err := server.NewServer(options)
	Must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	Eventually(t, "the broker is ready", func() bool { return s.ReadyForConnections(time.Second) })
	return s, options
}
