// Package bench holds the benchmarks of whole stages. They read $FQTEST_CORPORA; bench/run sets it.
package bench

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/heap"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// bulkLines makes messages of about the size that `feed` sends.
const bulkLines = 1400

var tuneHeap = sync.OnceFunc(func() {
	heap.Tune()
	heap.Lasting()
})

func abstracts(b *testing.B) [][]byte {
	tuneHeap()
	parts, _ := filepath.Glob(filepath.Join(os.Getenv("FQTEST_CORPORA"), "arxiv", "*.jsonl.gz"))
	if len(parts) == 0 {
		b.Fatal("set FQTEST_CORPORA to the folder that holds arxiv/")
	}
	var lines [][]byte
	for _, part := range parts {
		packed, err := os.ReadFile(part)
		testbed.Must(b, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		testbed.Must(b, err)
		text, err := io.ReadAll(reader)
		testbed.Must(b, err)
		lines = slices.AppendSeq(lines, bytes.Lines(text))
	}
	return lines
}

func english(b *testing.B) schema.Corpus {
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(b, err)
	settings := questions.NewCorpus("bench", analyzer)
	settings.Counting.KeepText = false // These benchmarks are of counting alone.
	return settings
}

func messages(lines [][]byte, each int) (raws []batch.Raw) {
	for chunk := range slices.Chunk(lines, each) {
		raws = append(raws, batch.Raw{Seq: uint64(len(raws) + 1), Arrival: time.Now(), Data: bytes.Join(chunk, nil)})
	}
	return raws
}

func ingest(b *testing.B, raws []batch.Raw) (batches [][]byte) {
	counter, err := batch.NewCounter(english(b))
	testbed.Must(b, err)
	for _, raw := range raws {
		encoded, err := counter.Count(raw).Encode()
		testbed.Must(b, err)
		batches = append(batches, encoded)
	}
	return batches
}

func reportPerDocument(b *testing.B, documents int) {
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*documents), "µs/document")
}

// BenchmarkIngest is one ingest worker's own work, from a cold stem cache. Run it with -cpu 1.
func BenchmarkIngest(b *testing.B) {
	lines := abstracts(b)
	raws := messages(lines, bulkLines)
	b.ReportAllocs()
	for b.Loop() {
		ingest(b, raws)
	}
	reportPerDocument(b, len(lines))
}

// BenchmarkAggregate is the aggregator's own work, with a commit every 22,000 documents or so. Run it with -cpu 1.
func BenchmarkAggregate(b *testing.B) {
	const batchesPerCommit = 16
	lines := abstracts(b)
	batches := ingest(b, messages(lines, bulkLines))
	b.ReportAllocs()
	for b.Loop() {
		tables, err := head.Resume(counts.Checkpoint{}, schema.Counting{})
		testbed.Must(b, err)
		for commit := range slices.Chunk(batches, batchesPerCommit) {
			for _, encoded := range commit {
				decoded, err := batch.Decode(encoded)
				testbed.Must(b, err)
				tables.Apply(&decoded.Messages[0], head.NewDictionary(decoded))
			}
			checkpoint := tables.Seal()
			_, err = checkpoint.Segments[len(checkpoint.Segments)-1].Encode()
			testbed.Must(b, err)
			_, err = checkpoint.TermParts[len(checkpoint.TermParts)-1].Encode()
			testbed.Must(b, err)
		}
	}
	reportPerDocument(b, len(lines))
}

// serve starts what `fqstream serve` does, with every job on.
func serve(b *testing.B) *store.Corpus {
	cores.AllowSpareThreads()
	service, err := embedded.Start(embedded.Options{Options: broker.Options{Dir: b.TempDir(), Listen: "127.0.0.1:0", Log: zerolog.Nop()}})
	testbed.Must(b, err)
	b.Cleanup(service.Close)
	return testbed.Corpus(b, testbed.Env(b, service.Broker.Address), english(b))
}

func publish(b *testing.B, corpus *store.Corpus, lines [][]byte) uint64 {
	seq, err := corpus.Docs.Publish(b.Context(), store.NewID(), bytes.Join(lines, nil))
	testbed.Must(b, err)
	return seq
}

func await(b *testing.B, corpus *store.Corpus, seq uint64) {
	_, err := corpus.Counts.WaitFor(b.Context(), seq)
	testbed.Must(b, err)
}

// BenchmarkFreshness publishes to a corpus of all the abstracts for half a minute, 50 times a
// second, and times each message from when it was due until scores.terms includes it.
func BenchmarkFreshness(b *testing.B) {
	const seconds, perSecond = 30, 50
	lines := abstracts(b)
	for _, rate := range []int{500, 5000} {
		b.Run(fmt.Sprint(rate, "/s"), func(b *testing.B) {
			corpus := serve(b)
			for chunk := range slices.Chunk(lines, 20*bulkLines) {
				var seq uint64
				for message := range slices.Chunk(chunk, bulkLines) {
					seq = publish(b, corpus, message)
				}
				await(b, corpus, seq)
			}
			scored := recordScores(b, corpus)
			due, began := map[uint64]time.Time{}, time.Now()
			var last uint64
			for i := range seconds * perSecond {
				at, each := began.Add(time.Duration(i)*time.Second/perSecond), rate/perSecond
				time.Sleep(time.Until(at))
				last = publish(b, corpus, renamed(lines[i*each%(len(lines)-each):][:each], i))
				due[last] = at
			}
			var delays []time.Duration
			for next := last - uint64(len(due)) + 1; next <= last; {
				for score := <-scored; next <= score.asOf; next++ {
					delays = append(delays, score.at.Sub(due[next]))
				}
			}
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2].Seconds(), "median-s")
			b.ReportMetric(delays[len(delays)*99/100].Seconds(), "p99-s")
		})
	}
}

// renamed returns the lines under new ids, so that they add to the corpus.
func renamed(lines [][]byte, round int) (fresh [][]byte) {
	for _, line := range lines {
		fresh = append(fresh, bytes.Replace(line, []byte(`"id": "`), fmt.Appendf(nil, `"id": "%d-`, round), 1))
	}
	return fresh
}

type score struct {
	asOf uint64
	at   time.Time
}

func recordScores(b *testing.B, corpus *store.Corpus) <-chan score {
	scored := make(chan score, 1<<12)
	_, err := corpus.Conn().Subscribe(schema.Subject(corpus.Name(), schema.SubjectScores, schema.JobTerms), func(message *nats.Msg) {
		var header schema.Header
		if json.Unmarshal(message.Data, &header) == nil {
			scored <- score{header.AsOf, time.Now()}
		}
	})
	testbed.Must(b, err)
	return scored
}

// BenchmarkMessagePerDocument sends each document alone, 256 at a time, and the broker syncs every one.
func BenchmarkMessagePerDocument(b *testing.B) {
	const documents, inFlight = 20_000, 256
	lines, corpus := abstracts(b)[:documents], serve(b)
	js, err := jetstream.New(corpus.Conn())
	testbed.Must(b, err)
	for b.Loop() {
		for chunk := range slices.Chunk(lines, inFlight) {
			for _, line := range chunk {
				_, err := js.PublishAsync(schema.Subject(corpus.Name(), schema.SubjectDocs), line)
				testbed.Must(b, err)
			}
			<-js.PublishAsyncComplete()
		}
		_, last, err := corpus.Docs.Extent(b.Context())
		if testbed.Must(b, err); last%documents != 0 {
			b.Fatalf("the broker took %d messages", last)
		}
		await(b, corpus, last)
	}
	reportPerDocument(b, documents)
}
