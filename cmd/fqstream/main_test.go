package main

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// patience bounds every wait of a script. It is long because machines are shared.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fqstream": main})
}

// TestScripts runs testdata/script/*.txtar; -run TestScripts/NAME picks one. $EXAMPLES is the
// examples folder and $RELEASES is testdata/releases. Beside testscript's own commands a script has these:
//
//	exits STATUS PROGRAM ARG...   exec, and expect exactly that exit status
//	await REGEXP PROGRAM ARG...   exec again and again, until it succeeds and its output matches
//	start NAME PROGRAM ARG...     run in the background, writing NAME.out and NAME.err
//	awaitfile REGEXP FILE         wait until the file matches
//	signal INT|TERM|KILL NAME     signal what was started and wait for it; but for KILL it must exit with 0
//	serve ARG...                  start `fqstream serve` on free ports, under the name serve, and wait
//	                              until it is ready; $NATS and $HTTP are then its two URLs
//	broker                        start a plain nats-server with no workers; $NATS is then its URL
//	receiver                      start a receiver of webhooks; $RECEIVER is then its HOST:PORT
//	build NAME...                 build these programs of cmd/ into $WORK/bin
//	repeat COUNT TEXT FILE        replace REPEAT in the file with that many copies of the text
//	empty GLOB                    cut those files to nothing
//	guide FILE                    run the commands of a page of the manual, and expect the output that it shows
//	unzip FILE                    unpack it into $WORK
//
// Whatever still runs when a script ends is killed.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	testbed.Must(t, err)
	releases, err := filepath.Abs("testdata/releases")
	testbed.Must(t, err)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("RELEASES", releases)
			env.Setenv("GORACE", "atexit_sleep_ms=0") // Or the race detector holds each command for a second.
			env.Values[processesKey{}] = processes{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":     command(2, exits),
			"await":     command(2, await),
			"start":     command(2, start),
			"awaitfile": command(2, awaitFile),
			"signal":    command(2, signal),
			"serve":     command(0, serve),
			"broker":    command(0, func(ts *testscript.TestScript, _ []string) { ts.Setenv("NATS", testbed.Broker(t)) }),
			"receiver":  command(0, func(ts *testscript.TestScript, _ []string) { ts.Setenv("RECEIVER", testbed.NewReceiver(t).Host) }),
			"build":     command(1, build),
			"repeat":    command(3, repeat),
			"empty":     command(1, empty),
			"guide":     command(1, guide),
			"unzip":     command(1, unzip),
		},
	})
}

func command(leastArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes at least %d arguments, and no !", leastArgs)
		}
		run(ts, args)
	}
}

func empty(ts *testscript.TestScript, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	if len(paths) == 0 {
		ts.Fatalf("no file matches: %v", err)
	}
	for _, path := range paths {
		ts.Check(os.Truncate(path, 0))
	}
}

func exits(ts *testscript.TestScript, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func build(ts *testscript.TestScript, names []string) {
	compiler := exec.Command("go", "build", "-ldflags=-s -w", "-o", ts.Getenv("WORK")+"/bin/") // Debug tables take most of a link's time.
	for _, name := range names {
		compiler.Args = append(compiler.Args, "../"+name)
	}
	if output, err := compiler.CombinedOutput(); err != nil {
		ts.Fatalf("%v:\n%s", err, output)
	}
}

func repeat(ts *testscript.TestScript, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	text := strings.ReplaceAll(ts.ReadFile(args[2]), "REPEAT", strings.Repeat(args[1], count))
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600))
}

func unzip(ts *testscript.TestScript, args []string) {
	archive, err := zip.OpenReader(args[0])
	ts.Check(err)
	defer archive.Close()
	ts.Check(os.CopyFS(ts.Getenv("WORK"), archive))
}

func await(ts *testscript.TestScript, args []string) {
	poll(ts, args[0], func() (string, bool) {
		err := ts.Exec(args[1], args[2:]...)
		return ts.ReadFile("stdout"), err == nil
	})
}

func awaitFile(ts *testscript.TestScript, args []string) {
	poll(ts, args[0], func() (string, bool) {
		text, err := os.ReadFile(ts.MkAbs(args[1]))
		return string(text), err == nil
	})
}

// poll reads until the text matches, and returns the submatches.
func poll(ts *testscript.TestScript, pattern string, read func() (string, bool)) []string {
	wanted, err := regexp.Compile("(?m)" + pattern)
	ts.Check(err)
	for began := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		text, ok := read()
		if match := wanted.FindStringSubmatch(text); ok && match != nil {
			return match
		}
		if time.Since(began) > patience {
			ts.Fatalf("gave up waiting for %#q in:\n%s", pattern, text)
		}
	}
}
