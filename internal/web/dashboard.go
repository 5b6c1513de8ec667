package web

import (
	"cmp"
	"embed"
	"net/http"
	"path"
	"sync"

	"github.com/fqstream/fqstream/schema"
)

//go:embed static/*.html static/*.css static/*.js static/*.svg
var static embed.FS

// contentTypes does not rely on the system's table, in which a script may be plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// served holds the files of the page.
var served = sync.OnceValue(func() map[string][]byte {
	return map[string][]byte{
		"index.html":    embedded("index.html"),
		"icon.svg":      embedded("icon.svg"),
		"dashboard.css": style(),
		"dashboard.js":  script("main.js"),
	}
})

// serveStatic needs no token, since the files hold no data and the page must load in order to ask for one.
func serveStatic(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("file"), "index.html")
	data, found := served()[name]
	if !found {
		return schema.Errorf(schema.CodeNotFound, "the dashboard has no file %.100q: it begins at /", name)
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(data) // A client that has gone needs no answer.
	return nil
}
