package score

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"runtime"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// handler answers the body of one query.
type handler func(ctx context.Context, c *corpus, body []byte) (api.Pages, error)

// handlers holds every query, by name.
var handlers = table(countRoutes, phraseRoutes, classifyRoutes, latentRoutes, trendRoutes, operationsRoutes, exportRoutes)

type route struct {
	name   string
	handle handler
}

func table(groups ...[]route) map[string]handler {
	handlers := map[string]handler{}
	for _, routes := range groups {
		for _, r := range routes {
			handlers[r.name] = r.handle
		}
	}
	return handlers
}

// handle makes a route that decodes a request, waits until the counts include
// what it asks for, and calls answer, which sets the reply's header.
func handle[Q api.Request, R any](command api.Command[Q, R], answer func(context.Context, *corpus, Q) (*R, error)) route {
	return route{command.Name, func(ctx context.Context, c *corpus, body []byte) (api.Pages, error) {
		var request Q
		if err := decode(body, &request); err != nil {
			return nil, err
		}
		if err := c.catchUp(ctx, request.Common()); err != nil {
			return nil, err
		}
		reply, err := answer(ctx, c, request)
		if err != nil {
			return nil, err
		}
		return command.Pages(reply), nil
	}}
}

// computing bounds the queries that compute at once, and so the memory that they take.
var computing = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// fromSnapshot returns what compute makes of the newest snapshot, under that snapshot's header.
func fromSnapshot[R any](ctx context.Context, c *corpus, need store.Need, compute func(*counts.Snapshot) (*R, error)) (*R, error) {
	snapshot, err := c.reader.Snapshot(ctx, need)
	if err != nil {
		return nil, err
	}
	select {
	case computing <- struct{}{}:
		defer func() { <-computing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	reply, err := compute(snapshot)
	if err != nil {
		return nil, err
	}
	*api.Header(reply) = c.Header(snapshot.Tally.AsOf)
	return reply, nil
}

// catchUp waits for the commit of every message that a query must include.
func (c *corpus) catchUp(ctx context.Context, query schema.Query) error {
	if query.MinAsOf != nil && *query.MinAsOf == 0 {
		return nil
	}
	_, wanted, err := c.Docs.Extent(ctx)
	if err != nil {
		return err
	}
	if query.MinAsOf != nil {
		if *query.MinAsOf > wanted {
			return schema.Errorf(schema.CodeBadRequest, "min_as_of is %d, but the stream ends at %d: give a confirmed sequence", *query.MinAsOf, wanted)
		}
		wanted = *query.MinAsOf
	}
	_, err = c.Counts.WaitFor(ctx, wanted)
	return err
}

// decode refuses unknown keys, since a misspelt one would silently change the answer.
func decode[Q any](body []byte, request *Q) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	err := json.Unmarshal(body, request, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	semantic, isJSON := errors.AsType[*json.SemanticError](err)
	switch {
	case !isJSON:
		return schema.Errorf(schema.CodeBadRequest, "the request is not valid JSON: %.200s", err)
	case errors.Is(err, json.ErrUnknownName):
		return schema.Errorf(schema.CodeBadRequest, "the request has the unknown key %.60q: use the command's flags, with _ for -", semantic.JSONPointer.LastToken())
	case semantic.JSONPointer == "":
		return schema.Errorf(schema.CodeBadRequest, "the request must be a JSON object")
	}
	return schema.Errorf(schema.CodeBadRequest, "the request's %.60q is wrong: give %s", semantic.JSONPointer[1:], describe(semantic.GoType))
}

func describe(goType reflect.Type) string {
	if goType == nil {
		return "another value"
	}
	switch goType.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
