package pipeline

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/schema"
)

// Subject is a subject of a corpus whose messages are of type M.
type Subject[M any] struct{ name string }

func scores[M any](job string) Subject[M] { return Subject[M]{schema.SubjectScores + "." + job} }

// A subscription to a score begins with its last value, catches up after a reconnection, and never goes back in as_of.
var (
	TermScores      = scores[schema.Terms](schema.JobTerms)
	CategoryScores  = scores[schema.Categories](schema.JobCategories)
	DimensionScores = scores[schema.Dimensions](schema.JobDimensions)
	TopicScores     = scores[schema.Topics](schema.JobTopics)
	ThemeScores     = scores[schema.Themes](schema.JobThemes)
	StoryScores     = scores[schema.Stories](schema.JobStories)
	TrendScores     = scores[schema.Trends](schema.JobTrends)
	PhraseScores    = scores[schema.Phrases](schema.JobPhrases)
)

// A subscription to events has those that are published while it is connected. A
// JetStream consumer on the same subject can replay the rest.
var (
	PredictionEvents = Subject[schema.Prediction]{schema.SubjectPredictions}
	AlertEvents      = Subject[schema.AlertEvent]{schema.SubjectAlerts}
	StoryEvents      = Subject[schema.StoryEvent]{schema.SubjectStories}
	MonitorEvents    = Subject[schema.MonitorEvent]{schema.SubjectMonitors}
	RejectionEvents  = Subject[schema.Rejection]{schema.SubjectRejected}
)

// Subscription yields the messages of one subject.
type Subscription[M any] struct{ follower *remote.Follower }

// Subscribe returns once the broker will deliver whatever is published next.
func Subscribe[M any](ctx context.Context, c *Client, subject Subject[M]) (*Subscription[M], error) {
	follower, err := remote.Follow(ctx, c.catalog, c.corpus, subject.name)
	if err != nil {
		return nil, err
	}
	return &Subscription[M]{follower}, nil
}

// Next waits for a message. Only one goroutine at a time may call it. If events
// pile up unread beyond the connection's pending limits, it fails from then on.
func (s *Subscription[M]) Next(ctx context.Context) (*M, error) {
	data, err := s.follower.Next(ctx)
	if err != nil {
		return nil, err
	}
	message := new(M)
	if err := json.Unmarshal(data, message); err != nil {
		return nil, fmt.Errorf("the message is not one of fqstream's: %w", err)
	}
	return message, nil
}

// Close ends the subscription, and any call of Next.
func (s *Subscription[M]) Close() { s.follower.Close() }
