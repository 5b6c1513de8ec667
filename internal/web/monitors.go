package web

import (
	"context"
	"net/http"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// routeMonitors serves the changes of monitors. Listing and testing them are queries.
func (g *gateway) routeMonitors(mux *http.ServeMux) {
	routes := map[string]handler{"add": changing(g, monitors.Add)}
	for name, change := range map[string]monitors.Change{"remove": monitors.Remove, "pause": monitors.Pause, "resume": monitors.Resume} {
		routes[name] = changing(g, func(ctx context.Context, corpus *store.Corpus, request schema.MonitorName) (*schema.MonitorChange, error) {
			return change(ctx, corpus, request.Name)
		})
	}
	for name, route := range routes {
		mux.Handle("/v1/corpora/{corpus}/monitors/"+name, g.guarded(http.MethodPost, g.admitted(g.uploads, "uploads", route)))
	}
}

func changing[Q any](g *gateway, change func(context.Context, *store.Corpus, Q) (*schema.MonitorChange, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.URL.RawQuery != "" {
			return schema.Errorf(schema.CodeBadRequest, `this takes no parameters in its address: send them as a JSON object, such as {"name": "refunds"}`)
		}
		body, release, err := g.readBody(w, r)
		defer release()
		var request Q
		if err == nil {
			err = query.Decode(body, &request)
		}
		if err != nil {
			return err
		}
		corpus, err := g.open(r)
		if err != nil {
			return err
		}
		changed, err := change(r.Context(), corpus, request)
		if err != nil {
			return err
		}
		return reply(g, w, changed)
	}
}
