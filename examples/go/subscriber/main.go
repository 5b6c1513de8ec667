// Subscriber prints the best terms now, and whenever they change.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/pipeline"
)

func main() {
	url, corpus := flag.String("nats", nats.DefaultURL, "the broker"), flag.String("corpus", "default", "the corpus")
	flag.Parse()
	conn, err := nats.Connect(*url, nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(follow(context.Background(), conn, *corpus))
}

func follow(ctx context.Context, conn *nats.Conn, corpus string) error {
	client, err := pipeline.NewClient(ctx, conn, corpus)
	if err != nil {
		return err
	}
	scores, err := pipeline.Subscribe(ctx, client, pipeline.TermScores)
	if err != nil {
		return err
	}
	defer scores.Close()
	for {
		ranking, err := scores.Next(ctx)
		if err != nil {
			return err
		}
		var best []string
		for _, term := range ranking.Terms[:min(5, len(ranking.Terms))] {
			best = append(best, term.Display)
		}
		fmt.Printf("as of %d: %q\n", ranking.AsOf, best)
	}
}
