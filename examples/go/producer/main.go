// Producer sends each line of standard input as a document.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/pipeline"
)

func main() {
	url, corpus := flag.String("nats", nats.DefaultURL, "the broker"), flag.String("corpus", "default", "the corpus")
	flag.Parse()
	if err := produce(context.Background(), *url, *corpus); err != nil {
		log.Fatal(err)
	}
}

func produce(ctx context.Context, url, corpus string) error {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	client, err := pipeline.NewClient(ctx, conn, corpus)
	if err != nil {
		return err
	}
	publisher, err := client.NewPublisher(ctx)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for err == nil && lines.Scan() {
		err = publisher.Add(pipeline.Document{Text: lines.Text()})
	}
	// Close returns once the broker has confirmed everything.
	return errors.Join(err, lines.Err(), publisher.Close())
}
