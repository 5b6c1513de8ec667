package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/pipeline"
	"github.com/fqstream/fqstream/schema"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	conn, err := nats.Connect(brokerURL, nats.MaxReconnects(-1))
	check(err)
	defer conn.Close()
	client, err := pipeline.NewClient(ctx, conn, "trees")
	check(err)

	publisher, err := client.NewPublisher(ctx)
	check(err)
	check(publisher.Add(pipeline.Document{ID: "a", Text: "oak oak oak elm", Labels: []string{"wood"}}))
	check(publisher.Add(pipeline.Document{ID: "b", Text: "willow elm", Labels: []string{"wood"}}))
	check(publisher.Add(pipeline.Document{ID: "c", Text: "plastic"}))
	check(publisher.Relabel("b", "river"))
	check(publisher.Delete("c"))
	check(publisher.Close())

	terms, err := pipeline.Ask(ctx, client, pipeline.Terms, schema.TermsQuery{Measure: schema.MeasureTFIDF})
	check(err)
	for _, term := range terms.Terms {
		fmt.Println(term.Display, term.Frequency)
	}
	answer, err := pipeline.Ask(ctx, client, pipeline.Classify, schema.ClassifyQuery{Text: new("a willow")})
	check(err)
	fmt.Println(answer.Predicted)
	// Output:
	// oak 3
	// willow 1
	// elm 2
	// [river]
}

func Example_filter() {
	ctx := context.Background()
	conn, err := nats.Connect(brokerURL, nats.MaxReconnects(-1))
	check(err)
	defer conn.Close()
	client, err := pipeline.NewClient(ctx, conn, "tickets")
	check(err)

	publisher, err := client.NewPublisher(ctx)
	check(err)
	check(publisher.Add(pipeline.Document{ID: "a", Text: "My card is not working", Tags: []string{"vip"}}))
	check(publisher.Add(pipeline.Document{ID: "b", Text: "The app is not working"}))
	check(publisher.Add(pipeline.Document{ID: "c", Text: "Not now: the app is working"}))
	check(publisher.Close())

	chosen := schema.Filter{Where: `"not working" -tag:vip`, Since: "7d"}
	list, err := pipeline.Ask(ctx, client, pipeline.Search, schema.SearchQuery{Filter: chosen})
	check(err)
	fmt.Println(list.Total, list.Hits[0].ID, list.Hits[0].Passage)
	stats, err := pipeline.Ask(ctx, client, pipeline.StatsOf, schema.StatsQuery{Filter: chosen})
	check(err)
	timeline, err := pipeline.Ask(ctx, client, pipeline.Timeline, schema.TimelineQuery{Filter: chosen})
	check(err)
	contrast, err := pipeline.Ask(ctx, client, pipeline.Contrast, schema.ContrastQuery{Filter: chosen})
	check(err)
	fmt.Println(stats.Documents, timeline.Documents, contrast.More[0].Display, contrast.Less[0].Display)
	// Output:
	// 1 b [{The app is  false} {not working true}]
	// 1 1 app card
}

func ExampleSubscribe() {
	ctx := context.Background()
	conn, err := nats.Connect(brokerURL, nats.MaxReconnects(-1))
	check(err)
	defer conn.Close()
	client, err := pipeline.NewClient(ctx, conn, "birds")
	check(err)

	publisher, err := client.NewPublisher(ctx)
	check(err)
	defer publisher.Close()
	check(publisher.Add(pipeline.Document{Text: "wren wren"}))
	check(publisher.Add(pipeline.Document{Text: "rook rook rook rook rook rook rook rook wren"}))
	asOf, err := publisher.Flush()
	check(err)

	// It does not matter whether the score is published before or after this.
	scores, err := pipeline.Subscribe(ctx, client, pipeline.TermScores)
	check(err)
	defer scores.Close()
	for {
		terms, err := scores.Next(ctx)
		check(err)
		if terms.AsOf >= asOf {
			fmt.Println(len(terms.Terms), "terms in", terms.Corpus)
			return
		}
	}
	// Output: 2 terms in birds
}
