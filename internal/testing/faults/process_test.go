//go:build slow && linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fqstream/fqstream/internal/cli"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/pipeline"
	"github.com/fqstream/fqstream/schema"
)

const (
	roleVariable = "FQTEST_ROLE"
	roleServer   = "nats-server"
)

// TestMain lets the test binary be each of the programs, which saves linking four more.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case schema.StageIngest:
		os.Exit(cli.Worker(role, "", pipeline.Ingest))
	case schema.StageAggregate:
		os.Exit(cli.Worker(role, "", pipeline.Aggregate))
	case schema.StageScore:
		os.Exit(cli.Worker(role, "", pipeline.Score))
	case roleServer:
		fmt.Println(runServer(os.Args[1], os.Args[2]))
		os.Exit(1)
	}
	m.Run()
}

// runServer runs nats-server, and writes the addresses that it got for clients and for routes.
func runServer(config, addressFile string) error {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	for !s.ReadyForConnections(time.Minute) {
		fmt.Println("not ready after a minute")
	}
	if err := os.WriteFile(addressFile, fmt.Appendln(nil, s.Addr(), s.ClusterAddr()), 0o600); err != nil {
		return err
	}
	s.WaitForShutdown()
	return server.ErrServerNotRunning
}

// process is a child that can be killed and started again.
type process struct {
	t          *testing.T
	role, name string
	args       []string
	logDir     string

	command *exec.Cmd
	exited  chan struct{}
}

func (p *process) start() {
	log, err := os.OpenFile(filepath.Join(p.logDir, p.name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	testbed.Must(p.t, err)
	defer func() { _ = log.Close() }() // The child has its own descriptor.
	self, err := os.Executable()
	testbed.Must(p.t, err)
	command, exited := exec.Command(self, p.args...), make(chan struct{})
	command.Env = []string{roleVariable + "=" + p.role}
	command.Stdout, command.Stderr = log, log
	// In the test's own group, a paused child would be hung up on when the test's shell exits.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	testbed.Must(p.t, command.Start())
	go func() {
		_ = command.Wait() // kill reports a child that ended by itself.
		close(exited)
	}()
	p.command, p.exited = command, exited
}

func (p *process) signal(signal syscall.Signal) { testbed.Must(p.t, p.command.Process.Signal(signal)) }

func (p *process) kill() {
	if p.command == nil {
		return
	}
	_ = p.command.Process.Kill() // The status below tells if it had ended already.
	<-p.exited
	if status, _ := p.command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		p.t.Errorf("%s ended by itself: %v", p.name, p.command.ProcessState)
	}
	p.command = nil
}
