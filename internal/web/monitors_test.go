package web_test

import (
	"net/http"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/schema"
)

func TestMonitorsAreChangedOverHTTP(t *testing.T) {
	s := site.Start(t)
	site.Post[schema.MonitorChange](s, "monitors/add", `{"name":"storms","where":"storm"}`)
	if paused := site.Post[schema.MonitorChange](s, "monitors/pause", `{"name":"storms"}`); !paused.Monitor.Paused {
		t.Errorf("got %+v", paused)
	}
	expect(t, s, http.StatusBadRequest, "already", post, site.Path+"monitors/add", `{"name":"storms","where":"gale"}`)
	expect(t, s, http.StatusBadRequest, "wehre", post, site.Path+"monitors/add", `{"name":"gales","wehre":"gale"}`)
	expect(t, s, http.StatusForbidden, "", post, site.Path+"monitors/remove", `{"name":"storms"}`, "Origin", "http://other.test")
	site.Post[schema.MonitorChange](s, "monitors/remove", `{"name":"storms"}`)
	expect(t, s, http.StatusNotFound, "no monitor", post, site.Path+"monitors/resume", `{"name":"storms"}`)
}
