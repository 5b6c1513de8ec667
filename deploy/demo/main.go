// Command demo is the compose file's feed. It plays a file of documents round and
// round, deleting older ones as it goes, so the scores keep moving and the corpus stays small.
//
// It is an ordinary NATS client, as any producer can be: a request is confirmed
// by its reply, and the ids make it harmless to send one again.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

const pause = time.Second

// document leaves out the file's times, so that the corpus goes by arrival.
type document struct {
	ID     string   `json:"id"`
	Title  string   `json:"title"`
	Text   string   `json:"text"`
	Labels []string `json:"labels,omitempty"`
	Tags   []string `json:"tags,omitempty"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: demo FILE.jsonl, with FQSTREAM_NATS and FQSTREAM_CORPUS set")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	messages, err := readMessages(path)
	if err != nil {
		return err
	}
	conn, err := nats.Connect(os.Getenv("FQSTREAM_NATS"), nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	subject := schema.Subject(cmp.Or(os.Getenv("FQSTREAM_CORPUS"), "default"), schema.SubjectDocs)
	for sent := 0; ; {
		if _, err := js.Publish(ctx, subject, messages[sent%len(messages)]); err == nil {
			sent++
		} else if ctx.Err() == nil {
			log.Printf("trying again: %v", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// readMessages pairs each document with the deletion of the one that came two thirds of a round before it.
func readMessages(path string) ([][]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var documents []document
	for line := range bytes.Lines(data) {
		var next document
		if err := json.Unmarshal(line, &next); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(documents)+1, err)
		}
		documents = append(documents, next)
	}
	if len(documents) < 3 {
		return nil, fmt.Errorf("%s has fewer than three documents", path)
	}
	messages := make([][]byte, len(documents))
	for i, next := range documents {
		line, _ := json.Marshal(next) // Strings cannot fail.
		oldest, _ := json.Marshal(documents[(i+len(documents)/3)%len(documents)].ID)
		messages[i] = fmt.Appendf(line, "\n{\"id\":%s,\"delete\":true}", oldest)
	}
	return messages, nil
}
