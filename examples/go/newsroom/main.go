// Newsroom stands in for the outside world in docs/monitor-news.md. It serves the example stories as an
// RSS feed, holding back the last days until Enter is pressed, and prints the chat messages that are posted to it.
package main

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/examples"
)

// storm is the day on which the example stories' storm arrives.
var storm = time.Date(2025, time.March, 29, 0, 0, 0, 0, time.UTC)

type item struct {
	ID    string    `json:"id"    xml:"guid"`
	Title string    `json:"title" xml:"title"`
	Text  string    `json:"text"  xml:"description"`
	Time  time.Time `json:"time"  xml:"pubDate"`
	Tags  []string  `json:"tags"  xml:"category"`
}

type rss struct {
	Items []item `xml:"channel>item"`
}

func main() {
	address := flag.String("listen", "127.0.0.1:8090", "where to listen")
	flag.Parse()
	log.Fatal(serve(*address))
}

func serve(address string) error {
	var items []item
	for line := range strings.Lines(examples.News) {
		var next item
		if err := json.Unmarshal([]byte(line), &next); err != nil {
			return err
		}
		items = append(items, next)
	}
	early := slices.IndexFunc(items, func(i item) bool { return i.Time.After(storm) })
	var feed atomic.Pointer[rss]
	feed.Store(&rss{items[:early]})

	http.HandleFunc("GET /news.rss", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/rss+xml")
		_ = xml.NewEncoder(w).Encode(feed.Load()) // A reader that has gone will poll again.
	})
	http.HandleFunc("POST /chat", printMessage)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/news.rss has %d items. Press Enter to publish %d more.\n", listener.Addr(), early, len(items)-early)
	go func() {
		if bufio.NewScanner(os.Stdin).Scan() {
			feed.Store(&rss{items})
			fmt.Println("Published.")
		}
	}()
	return (&http.Server{ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}

func printMessage(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Println(message.Text)
}
