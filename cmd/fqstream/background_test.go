package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// process is a program in a script's background. testscript's own `exec ... &` shows no
// output until the program ends, and a script must read a server's addresses before then.
type process struct {
	*exec.Cmd
	ended    chan struct{}
	keyboard io.Writer
}

type (
	processes    map[string]process
	processesKey struct{}
)

func started(ts *testscript.TestScript) processes { return ts.Value(processesKey{}).(processes) }

func start(ts *testscript.TestScript, args []string) {
	name := args[0]
	p := process{Cmd: exec.Command(args[1], args[2:]...), ended: make(chan struct{})}
	ts.Check(ts.Exec("env"))
	p.Dir, p.Env = ts.MkAbs("."), strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")
	p.Stdout, p.Stderr = create(ts, name+".out"), create(ts, name+".err")
	var err error
	p.keyboard, err = p.StdinPipe()
	ts.Check(err)
	ts.Check(p.Start())
	go func() {
		_ = p.Wait() // ProcessState has the outcome.
		close(p.ended)
	}()
	ts.Defer(func() {
		_ = p.Process.Kill() // It may have ended.
		<-p.ended
	})
	started(ts)[name] = p
}

func create(ts *testscript.TestScript, name string) *os.File {
	file, err := os.Create(ts.MkAbs(name))
	ts.Check(err)
	ts.Defer(func() { _ = file.Close() })
	return file
}

func signal(ts *testscript.TestScript, args []string) {
	chosen := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM, "KILL": os.Kill}[args[0]]
	p, ok := started(ts)[args[1]]
	if chosen == nil || !ok {
		ts.Fatalf("usage: signal INT|TERM|KILL NAME, after start NAME")
	}
	ts.Check(p.Process.Signal(chosen))
	select {
	case <-p.ended:
	case <-time.After(patience):
		ts.Fatalf("%s did not stop", args[1])
	}
	if chosen != os.Kill && !p.ProcessState.Success() {
		ts.Fatalf("%s ended with %v:\n%s", args[1], p.ProcessState, ts.ReadFile(args[1]+".err"))
	}
}

func serve(ts *testscript.TestScript, args []string) {
	start(ts, append([]string{"serve", "fqstream", "serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, args...))
	ready := poll(ts, `"broker":"([^"]+)".*"http":"([^"]+)".*"message":"ready"`, func() (string, bool) {
		select {
		case <-started(ts)["serve"].ended:
			ts.Fatalf("serve ended:\n%s", ts.ReadFile("serve.err"))
		default:
		}
		return ts.ReadFile("serve.err"), true
	})
	ts.Setenv("NATS", ready[1])
	ts.Setenv("HTTP", ready[2])
}
