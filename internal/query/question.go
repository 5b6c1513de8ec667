// Package query says what a question is, and holds what the answers to all of them share: a
// scorer's view of a corpus, fitted models, logs of events and paging. Each folder beneath it is
// the home of some questions, and package questions lists them all.
package query

import (
	"context"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Request is the body of a query.
type Request interface{ Common() schema.Query }

// Question describes a query with requests of type Q and replies of type R. R embeds schema.Header.
type Question[Q Request, R any] struct {
	Name, Summary string
	// Example is a request that the example stories can answer.
	Example string
	// List is the part of a reply that can be cut into pages. It is nil if the reply is always small.
	List List[R]
	// Answer loads what the request needs, and sets the reply's header.
	Answer func(context.Context, *Corpus, Q) (*R, error)
	// Bytes estimates the memory of an answer that may be long. [FromSnapshot] waits for that much of the [Budget].
	Bytes func(*counts.Snapshot, Q) int
	// AtOnce answers without first waiting for the confirmed documents to be counted.
	AtOnce bool
	// Score, if set, is the job that publishes answers unasked, on scores.<Name>.
	Score *Score[R]
	// Jobs and Events are the other jobs and subjects that belong to the question.
	Jobs   []Job
	Events []Subject
	// Fields are the fields of filters that the question's model supplies.
	Fields []Field
}

// Descriptor is a [Question] without its type parameters, so that one list can hold them all.
type Descriptor struct {
	Name, Summary, Example string
	Request, Reply         reflect.Type
	// Handle answers the JSON of a request.
	Handle   func(ctx context.Context, c *Corpus, body []byte) (Pages, error)
	Jobs     []Job
	Subjects []Subject
	Fields   []Field
}

// Describe returns the question's descriptor.
func (q Question[Q, R]) Describe() Descriptor {
	d := Descriptor{q.Name, q.Summary, q.Example, reflect.TypeFor[Q](), reflect.TypeFor[R](), q.handle, q.Jobs, q.Events, q.Fields}
	if s := q.Score; s != nil {
		d.Jobs = append(d.Jobs, Job{
			Name: q.Name, Defaults: s.Defaults, Needs: s.Needs, Applies: s.Applies, Settings: s.Settings, Run: q.Publish, Position: q.published, Due: s.Due,
		})
		d.Subjects = append(d.Subjects, NewSubject(schema.SubjectScores+"."+q.Name, s.View))
	}
	return d
}

func (q Question[Q, R]) handle(ctx context.Context, c *Corpus, body []byte) (Pages, error) {
	var request Q
	err := Decode(body, &request)
	if err == nil {
		err = checkTexts(analysis.NewGauge(c.Settings()), body)
	}
	if err == nil && !q.AtOnce {
		err = c.catchUp(ctx, request.Common())
	}
	if err != nil {
		return nil, err
	}
	if share := shareOf(ctx); share != nil {
		share.estimate = func(s *counts.Snapshot) int {
			bytes := min(TextBytes*len(body), MostBytes)
			if q.Bytes != nil {
				bytes += q.Bytes(s, request)
			}
			return bytes
		}
		defer func() { share.estimate = nil }() // A share outlives its request.
	}
	var reply *R
	err = c.Guard(ctx, func(ctx context.Context) (err error) {
		reply, err = q.Answer(ctx, c, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	return q.Pages(reply), nil
}

// Subject is a subject under fq.<corpus>. that people can follow.
type Subject struct {
	Name    string
	Message reflect.Type
	// View writes a message for people, with at most top items of its list, or all if top is 0.
	View func(page *render.Page, data []byte, top int) error
}

// NewSubject returns a subject whose messages are of type M.
func NewSubject[M any](name string, view func(page *render.Page, message *M, top int)) Subject {
	if view == nil {
		panic("query: the subject " + name + " has no view")
	}
	return Subject{name, reflect.TypeFor[M](), func(page *render.Page, data []byte, top int) error {
		var message M
		err := json.Unmarshal(data, &message)
		if err == nil {
			view(page, &message, top)
		}
		return err
	}}
}

// First returns the first top items of a list, or all of them if top is 0.
func First[T any](list []T, top int) []T {
	if top <= 0 {
		return list
	}
	return list[:min(top, len(list))]
}

// Header returns the header of a reply.
func Header[R any](reply *R) *schema.Header {
	return any(reply).(interface{ Head() *schema.Header }).Head()
}

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Encode returns a message as JSON.
func Encode[T any](message T) ([]byte, error) {
	return json.Marshal(message, encoding)
}
