package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/text/document"
)

const (
	// textPartBytes is how many bytes of lines make one object of texts. A commit holds one in memory at a time.
	textPartBytes = 8 << 20
	// rewriteBytes bounds what one commit copies from older objects.
	rewriteBytes = 32 << 20
)

// putTexts stores the texts that a checkpoint adds, rewrites objects that are small or
// hold many removed texts, and returns the index of them all.
func (w *Writer) putTexts(ctx context.Context, checkpoint counts.Checkpoint) (counts.TextIndex, error) {
	index := slices.Clone(w.manifest.Texts)
	for _, written := range checkpoint.Texts.Removed {
		if at, stored := index.Find(written); stored {
			index[at].Removed++
		}
	}
	for spent := 0; spent < rewriteBytes; {
		from, to := w.nextRewrite(index)
		if from == to {
			break
		}
		merged, err := w.mergeTexts(ctx, index[from:to], checkpoint.Documents)
		if err != nil {
			return nil, err
		}
		for _, entry := range merged {
			spent += entry.TextBytes
		}
		index = slices.Replace(index, from, to, merged...)
	}
	for added := checkpoint.Texts.Added; len(added) > 0; {
		count := 0
		for size := 0; count < len(added) && size < textPartBytes; count++ {
			size += int(added[count].Length)
		}
		texts, err := w.readTexts(ctx, added[:count])
		if err == nil {
			var packer counts.TextPacker
			packer.Add(texts)
			index, err = w.appendTexts(ctx, index, &packer)
		}
		if err != nil {
			return nil, err
		}
		added = added[count:]
	}
	return index, nil
}

// nextRewrite returns the run of objects to rewrite next, which is empty if there is none.
func (w *Writer) nextRewrite(index counts.TextIndex) (from, to int) {
	if from, to = index.PlanMerge(); from < to {
		return from, to
	}
	if at := slices.IndexFunc(index, func(e counts.TextEntry) bool { return w.compaction.predates(e.Name) }); at >= 0 {
		return at, at + 1
	}
	return 0, 0
}

// mergeTexts stores the live texts of a run of objects as one object, or as none if there are none.
func (w *Writer) mergeTexts(ctx context.Context, run counts.TextIndex, documents *counts.Documents) (counts.TextIndex, error) {
	var packer counts.TextPacker
	live := documents.LiveTexts(run[0].First)
	for _, entry := range run {
		wanted := entry.WrittenIn(live)
		if len(wanted) == 0 {
			continue
		}
		_, err := load(ctx, w.corpus, entry.Name, func(data []byte) (*counts.TextPart, error) {
			part, err := counts.DecodeTextPart(data)
			if err != nil {
				return nil, err
			}
			return part, packer.Copy(part, wanted)
		})
		if err != nil {
			return nil, err
		}
	}
	return w.appendTexts(ctx, nil, &packer)
}

// appendTexts stores some texts as one object, and adds it to the index.
func (w *Writer) appendTexts(ctx context.Context, index counts.TextIndex, texts *counts.TextPacker) (counts.TextIndex, error) {
	if texts.Empty() {
		return index, nil
	}
	data, entry, err := texts.Encode()
	if err == nil {
		entry.Name, err = w.put(ctx, kindText, data)
	}
	return append(index, entry), err
}

// readTexts fetches texts from the docs stream, which has them until this commit ends.
// So text never travels in a batch, and the aggregator holds none between commits.
func (w *Writer) readTexts(ctx context.Context, sources []counts.TextSource) ([]counts.Text, error) {
	// A broker disconnects a client that asks for more at once than its link can soon take.
	const askedBytes, leastBytes = 1 << 20, 16 << 10
	asked, texts := semaphore.NewWeighted(askedBytes), make([]counts.Text, len(sources))
	group, groupCtx := errgroup.WithContext(ctx)
	for from, to := 0, 0; from < len(sources); from = to {
		for to < len(sources) && sources[to].Seq == sources[from].Seq {
			to++
		}
		ofMessage, into := sources[from:to], texts[from:to]
		size := int64(min(max(sources[to-1].Offset+sources[to-1].Length, leastBytes), askedBytes))
		if asked.Acquire(groupCtx, size) != nil {
			break
		}
		group.Go(guard.Func(func() error {
			defer asked.Release(size)
			return w.readMessage(groupCtx, ofMessage, into)
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(texts, func(t counts.Text) bool { return t.Body == nil }), context.Cause(ctx)
}

// readMessage fills in the texts of one message's lines. It leaves them nil if the message is gone.
func (w *Writer) readMessage(ctx context.Context, sources []counts.TextSource, texts []counts.Text) error {
	seq := sources[0].Seq
	raw, found, err := w.corpus.Docs.nearestMessage(ctx, seq)
	if err != nil {
		return err
	}
	if !found {
		if err = w.orDeposed(ctx, nil); err == nil && w.OnLostText != nil {
			w.OnLostText(seq)
		}
		return err
	}
	parser := document.NewParser(w.corpus.Settings().Limits)
	for i, source := range sources {
		end := int(source.Offset) + int(source.Length)
		if end > len(raw.Data) {
			return fmt.Errorf("message %d is shorter than its batch says", seq)
		}
		// The line's time was checked when it was counted, and must not fail now.
		line, err := parser.Parse(document.Trim(raw.Data[source.Offset:end]), raw.Arrival.Add(time.Hour))
		if err != nil {
			return fmt.Errorf("message %d differs from its batch: %w", seq, err)
		}
		both := append(append(make([]byte, 0, len(line.Title)+len(line.Text)), line.Title...), line.Text...)
		texts[i] = counts.Text{Written: source.Written, Title: both[:len(line.Title)], Body: both[len(line.Title):]}
	}
	return nil
}
