package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

const (
	sourceVersion = 1
	// sourcePrefix sets bookmarks apart from the other positions that are kept under start.
	sourcePrefix = "source-"
	// A source that is this far overdue is no longer followed, and leaves the status.
	sourceListed = 7 * 24 * time.Hour
)

// Bookmark is what a corpus remembers of a feed that is followed. Losing it only sends that feed's items again.
type Bookmark struct {
	Version      int                 `json:"version"`
	Status       schema.SourceStatus `json:"status"`
	ETag         string              `json:"etag,omitzero"`
	LastModified string              `json:"last_modified,omitzero"`
	// Seen has 16 bytes for each item that was sent, oldest first: a digest of its id, and one of its content.
	Seen []byte `json:"seen,omitzero"`
}

// Sources holds the bookmarks of a corpus.
type Sources struct{ corpus *Corpus }

// Sources returns the bookmarks of the feeds that are followed into this corpus.
func (c *Corpus) Sources() Sources { return Sources{c} }

func (s Sources) cell(address string) cell {
	digest := sha256.Sum256([]byte(address))
	return cell{s.corpus.state, s.corpus.subject(subjectStart, sourcePrefix+hex.EncodeToString(digest[:16]))}
}

// Load returns the bookmark of a feed, or the zero one.
func (s Sources) Load(ctx context.Context, address string) (Bookmark, error) {
	stored, _, err := s.cell(address).read(ctx)
	if err != nil {
		return Bookmark{}, s.corpus.orDropped(ctx, err)
	}
	return decodeBookmark(stored), nil
}

func decodeBookmark(stored []byte) (bookmark Bookmark) {
	if json.Unmarshal(stored, &bookmark) != nil || bookmark.Version != sourceVersion {
		return Bookmark{}
	}
	return bookmark
}

// Save replaces the bookmark of a feed.
func (s Sources) Save(ctx context.Context, address string, bookmark Bookmark) error {
	bookmark.Version = sourceVersion
	encoded, err := json.Marshal(bookmark)
	if err != nil {
		return err
	}
	_, revision, err := s.cell(address).read(ctx)
	if err == nil {
		_, err = s.cell(address).swap(ctx, revision, encoded)
	}
	return err
}

func (s Sources) statuses(ctx context.Context) ([]schema.SourceStatus, error) {
	subjects, err := s.corpus.state.subjects(ctx, s.corpus.subject(subjectStart, "*"))
	if err != nil {
		return nil, err
	}
	var statuses []schema.SourceStatus
	for _, subject := range subjects {
		if !strings.HasPrefix(subject, s.corpus.subject(subjectStart, sourcePrefix)) {
			continue
		}
		stored, _, err := cell{s.corpus.state, subject}.read(ctx)
		if err != nil {
			return nil, err
		}
		if status := decodeBookmark(stored).Status; time.Since(status.NextPoll) < sourceListed {
			statuses = append(statuses, status)
		}
	}
	slices.SortFunc(statuses, func(a, b schema.SourceStatus) int { return strings.Compare(a.URL, b.URL) })
	return statuses, nil
}
