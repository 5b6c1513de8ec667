package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestATerminalNamedAsOutputGetsNoControlCharacters(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testbed.Must(t, err)
	defer func() { _ = screen.Close() }()
	testbed.Must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	testbed.Must(t, err)
	output, err := createOutput(fmt.Sprint("/dev/pts/", number), 0o600)
	testbed.Must(t, err)
	testbed.Must(t, output.fill(func(to io.Writer) error {
		_, err := io.WriteString(to, "a\x1b[2J\n")
		return err
	}))
	if line, err := bufio.NewReader(screen).ReadString('\n'); line != `a\x1b[2J`+"\r\n" {
		t.Errorf("the terminal got %q, %v", line, err)
	}
}
