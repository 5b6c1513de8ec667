package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store/cache"
)

type cacheFlags struct {
	Cache     string   `placeholder:"DIR" help:"Where to keep local copies of documents, which may be deleted at any time (default: in the store's folder, or for a worker in the user's cache folder)."`
	CacheSize byteSize `placeholder:"SIZE" help:"How large the cache may grow. It never takes more than the free space that it leaves."`
}

// open returns the cache, which is in usualDir unless a flag says otherwise. With neither it uses temporary files.
func (f cacheFlags) open(usualDir string, log zerolog.Logger) *cache.Cache {
	return cache.New(cache.Options{
		Dir: cmp.Or(f.Cache, usualDir), MaxBytes: int64(f.CacheSize), LeastBytes: cache.LeastBytes,
		Warn: func(err error) {
			log.Warn().Err(err).Msg("holding documents in memory instead: name another folder with --cache, or raise --cache-size")
		},
	})
}

// cache returns a command's cache, which goes with its store.
func (a *app) cache(log zerolog.Logger) *cache.Cache {
	if a.Remote.URL != "" {
		return a.Local.open("", log)
	}
	return a.Local.open(filepath.Join(a.dataDir(), "cache"), log)
}

// workerCacheDir returns where a worker keeps its cache, or nothing for a user who has no such place.
func workerCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "fqstream")
}
