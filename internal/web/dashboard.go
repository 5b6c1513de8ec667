package web

import (
	"cmp"
	"embed"
	"net/http"
	"path"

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

// serveStatic needs no token, since the files hold no data and the page must load in order to ask for one.
func serveStatic(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("file"), "index.html")
	data, err := static.ReadFile("static/" + name)
	if err != nil {
		return schema.Errorf(schema.CodeNotFound, "the dashboard has no file %.100q: it begins at /", name)
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(data) // A client that has gone needs no answer.
	return nil
}
