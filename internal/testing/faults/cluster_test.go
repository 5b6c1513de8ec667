//go:build slow && linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

const nodeConfig = `
server_name: %s
logtime: true
listen: 127.0.0.1:-1
jetstream { store_dir: %q, sync_interval: always, max_file_store: 4GB, max_memory_store: 1GB }
cluster { name: faults, listen: 127.0.0.1:-1, no_advertise: true, advertise: %q, routes: [%s] }
`

// node is a nats-server that is reached only through links.
type node struct {
	process
	addressFile string
	clients     *link
	// routesIn and routesOut carry the connections that the other nodes dial, and that this one does.
	routesIn, routesOut []*link
}

func (n *node) awaitReady() {
	var clients, routes string
	testbed.Eventually(n.t, n.name+" listens", func() bool {
		data, _ := os.ReadFile(n.addressFile) // It is missing until then.
		_, err := fmt.Sscanln(string(data), &clients, &routes)
		return err == nil && strings.HasSuffix(string(data), "\n")
	})
	testbed.Must(n.t, os.Remove(n.addressFile))
	n.aim(&clients, &routes)
}

func (n *node) aim(clients, routes *string) {
	n.clients.target.Store(clients)
	for _, l := range n.routesIn {
		l.target.Store(routes)
	}
}

func (n *node) kill() {
	n.aim(nil, nil) // Its ports may go to another program.
	n.process.kill()
}

// cluster is three nodes, and two workers of each stage.
type cluster struct {
	nodes   []*node
	workers []*process
	url     string
}

func startCluster(t *testing.T, logDir, webhookHost string) *cluster {
	c, dir := new(cluster), t.TempDir()
	var urls []string
	for _, name := range []string{"n1", "n2", "n3"} {
		n := &node{addressFile: filepath.Join(dir, name+".addresses"), clients: newLink(t)}
		n.process = process{t: t, role: roleServer, name: name, logDir: logDir, args: []string{filepath.Join(dir, name+".conf"), n.addressFile}}
		c.nodes, urls = append(c.nodes, n), append(urls, "nats://"+n.clients.address())
	}
	c.url = strings.Join(urls, ",")
	// Nodes tell each other where they listen. This address leads nowhere, so no route can go round a cut.
	nowhere := newLink(t)
	for _, from := range c.nodes {
		var routes []string
		for _, to := range c.nodes {
			if to != from {
				l := newLink(t)
				from.routesOut, to.routesIn = append(from.routesOut, l), append(to.routesIn, l)
				routes = append(routes, fmt.Sprintf("%q", "nats://"+l.address()))
			}
		}
		config := fmt.Sprintf(nodeConfig, from.name, filepath.Join(dir, from.name), nowhere.address(), strings.Join(routes, ", "))
		testbed.Must(t, os.WriteFile(from.args[0], []byte(config), 0o600))
	}
	for _, stage := range []string{schema.StageIngest, schema.StageAggregate, schema.StageScore} {
		for _, suffix := range []string{"1", "2"} {
			args := []string{"--nats", c.url, "--wait", "--log-level", "debug"}
			if stage == schema.StageScore {
				args = append(args, "--webhook-hosts", webhookHost)
			}
			c.workers = append(c.workers, &process{t: t, role: stage, name: stage + suffix, logDir: logDir, args: args})
		}
	}
	t.Cleanup(c.kill)
	c.start()
	return c
}

func (c *cluster) start() {
	for _, n := range c.nodes {
		n.start()
	}
	for _, w := range c.workers {
		w.start()
	}
	for _, n := range c.nodes {
		n.awaitReady()
	}
}

func (c *cluster) kill() {
	for _, n := range c.nodes {
		n.kill()
	}
	for _, w := range c.workers {
		w.kill()
	}
}

func (c *cluster) stage(name string) (workers []*process) {
	for _, w := range c.workers {
		if w.role == name {
			workers = append(workers, w)
		}
	}
	return workers
}
