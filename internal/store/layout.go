package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

const (
	countsBytes   = 32 << 20
	rejectedBytes = 16 << 20
	// rejectedWindow is how long the broker drops a refusal that is reported again.
	rejectedWindow = 30 * time.Second
)

// logBytes has the size of each log of events, by its subject.
var logBytes = map[string]int64{
	schema.SubjectPredictions: 128 << 20, schema.SubjectAlerts: 16 << 20, schema.SubjectStories: 16 << 20, schema.SubjectMonitors: 128 << 20,
}

// firstLogs are those of the first release. A corpus that it made lacks the others' streams until they are started.
var firstLogs = []string{schema.SubjectPredictions, schema.SubjectAlerts}

// layout makes and changes the streams of a corpus.
type layout struct{ corpus *Corpus }

func (l layout) streamNames() []string {
	c := l.corpus
	names := []string{c.Docs.stream.name, c.Batches.stream.name, c.state.name, c.Rejected.stream.name, c.segments.stream.name, c.terms.stream.name, c.Models.bucket.stream.name}
	for _, log := range c.Logs {
		names = append(names, log.stream.name)
	}
	return append(names, c.Monitors.stream.name)
}

// optional reports whether a stream may be missing from a sound corpus, since whoever needs it makes it.
func (l layout) optional(name string) bool {
	for subject, log := range l.corpus.Logs {
		if log.stream.name == name {
			return !slices.Contains(firstLogs, subject)
		}
	}
	return name == l.corpus.Batches.stream.name || name == l.corpus.Monitors.stream.name
}

// provide makes an optional stream, if it is missing.
func (l layout) provide(ctx context.Context, config jetstream.StreamConfig) error {
	if _, err := (&stream{js: l.corpus.js, name: config.Name}).info(ctx, ""); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	if err := l.corpus.checkCurrent(ctx); err != nil {
		return err
	}
	return l.createStream(ctx, config)
}

func (l layout) docsConfig() jetstream.StreamConfig {
	storage := l.corpus.Settings().Storage
	return jetstream.StreamConfig{
		Name: l.corpus.Docs.stream.name, Subjects: []string{l.corpus.subject(schema.SubjectDocs), l.corpus.subject(subjectControl)},
		MaxBytes: storage.MaxBytes, Discard: jetstream.DiscardNew, Replicas: storage.Replicas,
		AllowDirect: l.corpus.Settings().Counting.KeepText,
	}
}

func (l layout) countsConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: l.corpus.Batches.stream.name, Subjects: []string{l.corpus.subject(subjectCounts)},
		Storage: jetstream.MemoryStorage, MaxBytes: countsBytes, Replicas: l.corpus.Settings().Storage.Replicas,
	}
}

func (l layout) stateConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: l.corpus.state.name,
		Subjects: []string{
			l.corpus.subject(subjectManifest), l.corpus.subject(schema.SubjectLatest, "*"), l.corpus.subject(subjectStart, "*"), l.corpus.subject(subjectModel, "*"),
		},
		MaxMsgsPerSubject: 1, Replicas: l.corpus.Settings().Storage.Replicas,
		RePublish: &jetstream.RePublish{Source: l.corpus.subject(schema.SubjectLatest, ">"), Destination: l.corpus.subject(schema.SubjectScores, ">")},
	}
}

func (l layout) rejectedConfig() jetstream.StreamConfig {
	return unsynced(jetstream.StreamConfig{
		Name: l.corpus.Rejected.stream.name, Subjects: []string{l.corpus.subject(schema.SubjectRejected)},
		MaxBytes: rejectedBytes, Replicas: l.corpus.Settings().Storage.Replicas, Duplicates: rejectedWindow,
	})
}

func (l layout) provisionBuckets(ctx context.Context) error {
	for _, bucket := range []*Bucket{l.corpus.segments, l.corpus.terms, l.corpus.Models.bucket} {
		if err := bucket.provision(ctx, l.corpus.Settings().Storage.Replicas); err != nil {
			return err
		}
	}
	return nil
}

// provision makes the corpus's streams, with the first message to come after asOf. It can be repeated.
func (l layout) provision(ctx context.Context, asOf uint64) error {
	replicas, docs := l.corpus.Settings().Storage.Replicas, l.docsConfig()
	if asOf > 0 {
		docs.FirstSeq = asOf + 1
	}
	if err := l.provisionBuckets(ctx); err != nil {
		return err
	}
	configs := []jetstream.StreamConfig{l.countsConfig(), l.stateConfig(), l.rejectedConfig()}
	for subject, log := range l.corpus.Logs {
		if subject != schema.SubjectMonitors { // It comes with the first monitor.
			configs = append(configs, log.config(replicas))
		}
	}
	for _, config := range append(configs, docs) {
		if err := l.createStream(ctx, config); err != nil {
			return err
		}
	}
	return nil
}

func (l layout) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	err := declare(ctx, l.corpus.js, config, l.corpus.js.CreateStream)
	if hasCode(err, codeSubjectsOverlap) && l.removeLeftover(ctx, config) {
		err = declare(ctx, l.corpus.js, config, l.corpus.js.CreateStream)
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil // A repair makes only what is missing.
	}
	return err
}

// removeLeftover deletes a stream that a slow worker made again after its corpus was dropped, unless it holds something.
// It also deletes a log that an earlier release, not knowing of it, left behind when it dropped the corpus.
func (l layout) removeLeftover(ctx context.Context, wanted jetstream.StreamConfig) bool {
	name, err := l.corpus.js.StreamNameBySubject(ctx, wanted.Subjects[0])
	if err != nil || !strings.HasPrefix(name, "FQ_"+l.corpus.Name()+"_") || !l.corpus.isCurrent(ctx) {
		return false
	}
	info, err := (&stream{js: l.corpus.js, name: name}).info(ctx, "")
	return err == nil && (info.State.Msgs == 0 || l.optional(wanted.Name)) && l.corpus.js.DeleteStream(ctx, name) == nil
}

// resize applies the storage settings to the streams, and waits until any new replicas are current.
func (l layout) resize(ctx context.Context) error {
	storage := l.corpus.Settings().Storage
	if err := l.corpus.catalog.replicate(ctx, storage.Replicas); err != nil {
		return err
	}
	before, err := l.corpus.catalog.read(ctx, l.corpus.Name())
	if err != nil {
		return err
	}
	var changed []*stream
	for _, name := range l.streamNames() {
		resized := &stream{js: l.corpus.js, name: name}
		info, err := resized.info(ctx, "")
		if errors.Is(err, jetstream.ErrStreamNotFound) && l.optional(name) {
			continue
		}
		if err != nil {
			return err
		}
		config := info.Config
		if config.PersistMode == jetstream.AsyncPersistMode {
			continue // The broker can neither replicate such a stream nor change its mode.
		}
		if config.Replicas = storage.Replicas; name == l.corpus.Docs.stream.name {
			// The broker would meet a lower limit by deleting confirmed messages.
			if storage.MaxBytes < config.MaxBytes && info.State.Msgs > 0 {
				return errors.New("documents are waiting to be counted: pause the producers, then lower --max-bytes")
			}
			config.MaxBytes = storage.MaxBytes
		}
		if _, err := l.corpus.js.UpdateStream(ctx, config); err != nil {
			return err
		}
		changed = append(changed, resized)
	}
	if storage.Replicas <= before.Storage.Replicas {
		return nil
	}
	return awaitReplicas(ctx, storage.Replicas, append(changed, l.corpus.catalog.entries))
}
