package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

type probeCommand struct {
	Address string `arg:"" help:"The HOST:PORT that the process was given with --http."`
}

func (c *probeCommand) Run(a *app) error {
	if _, _, err := net.SplitHostPort(c.Address); err != nil || strings.Contains(c.Address, "/") {
		return usageError("%q is not an address: give a host and port, such as 127.0.0.1:8080", c.Address)
	}
	direct := &http.Client{Transport: new(http.Transport), Timeout: 5 * time.Second} // No proxy of the environment's.
	reply, err := direct.Get("http://" + c.Address + "/readyz")
	if err != nil {
		return fmt.Errorf("nothing answers at %s: %w", c.Address, errors.Unwrap(err))
	}
	defer func() { _ = reply.Body.Close() }() // It was only read.
	if reply.StatusCode != http.StatusOK {
		// Only known words are passed on, since any program may be at that address.
		if reason, _ := io.ReadAll(io.LimitReader(reply.Body, 64)); strings.HasPrefix(string(reason), "disk full") {
			return fmt.Errorf("the process at %s is not ready (disk full): free some space on the broker's disk", c.Address)
		}
		return fmt.Errorf("the process at %s is not ready (%s): check that it can reach the broker", c.Address, reply.Status)
	}
	type probed struct {
		Ready bool `json:"ready"`
	}
	show(a, probed{true}, func(probed) { a.page.Line("Ready.") })
	return nil
}
