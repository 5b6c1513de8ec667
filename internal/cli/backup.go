package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/backup"
	"github.com/fqstream/fqstream/schema"
)

// copied is the outcome of a backup or a restore.
type copied struct {
	schema.Header
	Documents uint64 `json:"documents"`
}

func (c *copied) set(corpus *store.Corpus, manifest store.Manifest) {
	*c = copied{corpus.Header(manifest.Tally.AsOf), manifest.Tally.Documents}
}

func (c copied) String() string {
	return fmt.Sprintf("corpus %q: %s, as of message %s", c.Corpus, render.Counted(c.Documents, "document"), render.Count(c.AsOf))
}

type backupCommand struct {
	File string `arg:"" help:"The file to write, or - for standard output."`
}

func (backupCommand) Help() string {
	return `The copy has the settings, the monitors with their secrets, and the counts, with everything confirmed before the command began. An earlier backup of the same name is replaced only once the new one is whole.

    fqstream backup --corpus news news.backup
    fqstream backup --corpus news - | gzip > news.backup.gz`
}

func (c *backupCommand) Run(a *app) error {
	var result copied
	write := func(out io.Writer) error {
		return a.withCorpus(func(s *session, corpus *store.Corpus) error {
			defer s.status.Spin("copying")()
			manifest, err := backup.Write(s.ctx, corpus, out)
			result.set(corpus, manifest)
			return err
		})
	}
	if c.File == "-" {
		if a.JSON || render.TerminalWidth(os.Stdout) > 0 {
			return usageError("a backup is neither JSON nor text: name a file, or redirect the output and leave out --json")
		}
		return write(os.Stdout)
	}
	if err := checkReplaceable(c.File); err != nil {
		return err
	}
	file, err := createOutput(c.File, 0o600)
	if err != nil {
		return err
	}
	defer file.discard()
	if err := file.fill(write); err != nil {
		return err
	}
	show(a, result, func(result copied) { a.page.Line("Copied %s.", result) })
	return nil
}

// checkReplaceable keeps a slip of the hand from replacing something that is not a backup.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil // If it cannot be written, writing says why.
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: name one, or give - and redirect the output", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It was only read.
	if _, err := backup.Open(file); errors.Is(err, backup.ErrNotBackup) {
		return fmt.Errorf("%s exists and is not a backup: choose another name, or remove it", path)
	}
	return nil
}

type restoreCommand struct {
	File     string    `arg:"" help:"The backup, or - for standard input."`
	MaxBytes *byteSize `placeholder:"SIZE" help:"How much may wait to be counted (default: as in the backup)."`
	Replicas *int      `placeholder:"N" help:"Copies of the corpus (default: as in the backup on a cluster, and otherwise 1)."`
}

func (restoreCommand) Help() string {
	return `The corpus gets the name that --corpus gives, whatever it was called before. A damaged backup or an existing corpus is refused, and nothing changes.

    fqstream restore --corpus news news.backup
    gunzip < news.backup.gz | fqstream restore --corpus news -`
}

func (c *restoreCommand) Run(a *app) error {
	in := a.stdin
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // It was only read.
		in = file
	}
	file, err := backup.Open(bufio.NewReader(interruptibleReader(a.ctx, in)))
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if file.LacksText {
		a.status.Note("Note: an earlier release made this backup, and left out the text. The corpus will keep none.")
	}
	file.Settings.Name = a.corpusName()
	if err := (settingFlags{MaxBytes: c.MaxBytes, Replicas: c.Replicas}).apply(&file.Settings); err != nil {
		return err
	}
	var result copied
	err = a.connected(toCreate, func(s *session) error {
		defer s.status.Spin("restoring")()
		if c.Replicas == nil && s.conn.ConnectedClusterName() == "" {
			file.Settings.Storage.Replicas = 1
		}
		corpus, err := file.Restore(s.ctx, s.catalog)
		if err != nil {
			return err
		}
		manifest, err := retry(s, corpus.Counts.Manifest)
		result.set(corpus, manifest)
		return err
	})
	if err == nil {
		show(a, result, func(result copied) { a.page.Line("Restored %s.", result) })
	}
	if err == nil && len(file.Monitors) > 0 {
		a.status.Note("Note: its monitors are paused. `fqstream monitor resume --all` has them watch again.")
	}
	return err
}

// interruptibleReader stops waiting on a silent pipe when ctx ends.
func interruptibleReader(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}
