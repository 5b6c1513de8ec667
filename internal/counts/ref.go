package counts

import (
	"bytes"
	"strings"
	"unique"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Ref is a row of a segment. A segment may be a mapped file, which is let go once nothing refers
// to the segment. So nothing that a Ref returns points into that file.
type Ref struct {
	Segment *Segment
	Index   int
}

// shared reads the row without copying. The result must not outlive the segment.
func (r Ref) shared() Document {
	var document Document
	r.Segment.view.Read(r.Index, &document)
	return document
}

// Document reads the row, but for its postings and runs.
func (r Ref) Document() Document {
	d := r.shared()
	d.ID, d.Meta, d.Preview = strings.Clone(d.ID), strings.Clone(d.Meta), strings.Clone(d.Preview)
	d.Postings, d.Runs = nil, nil
	r.intern(d.Labels)
	r.intern(d.Tags)
	return d
}

// Whole is [Ref.Document] with the postings and runs.
func (r Ref) Whole() Document {
	d := r.Document()
	d.Postings, d.Runs = bytes.Clone(r.Segment.postings.Value(r.Index)), bytes.Clone(r.Segment.runs.Value(r.Index))
	return d
}

// Digest returns the row's [bag.Digest].
func (r Ref) Digest() uint64 { return bag.Digest(r.Segment.runs.Value(r.Index)) }

// intern replaces names that are in a mapped file with copies. Many documents have the same ones, and share those.
func (r Ref) intern(names []string) {
	if flat := r.Segment.flat; flat == nil || !flat.Mapped {
		return
	}
	for i, name := range names {
		names[i] = unique.Make(name).Value()
	}
}

// Row returns [Document.Row].
func (r Ref) Row() uint64 { return r.Segment.rows[r.Index] }

// Written returns [Document.Written].
func (r Ref) Written() uint64 { return r.Segment.written[r.Index] }

// Seq returns [Document.Seq].
func (r Ref) Seq() uint64 { return r.Segment.seqs[r.Index] }

// Time returns [Document.Time].
func (r Ref) Time() int64 { return r.Segment.times[r.Index] }

// ID returns [Document.ID].
func (r Ref) ID() string { return strings.Clone(r.Segment.ids.Value(r.Index)) }

// CompareID orders two documents by id, and copies neither.
func (r Ref) CompareID(other Ref) int {
	return strings.Compare(r.Segment.ids.Value(r.Index), other.Segment.ids.Value(other.Index))
}

// Tokens returns f_dj.
func (r Ref) Tokens() uint64 { return uint64(r.Segment.tokens[r.Index]) }

// Labels appends the document's labels to dst.
func (r Ref) Labels(dst []string) []string { return r.names(dst, r.Segment.labels) }

// LabelCount returns how many labels the document has.
func (r Ref) LabelCount() int {
	start, end := r.Segment.labels.ValueOffsets(r.Index)
	return int(end - start)
}

func (r Ref) names(dst []string, column *array.List) []string {
	all := columnar.AppendStrings(dst, column, r.Index)
	r.intern(all[len(dst):])
	return all
}

// Postings appends the document's f_ij to dst.
func (r Ref) Postings(dst []bag.Posting) []bag.Posting {
	return bag.Unpack(dst, r.Segment.postings.Value(r.Index))
}
