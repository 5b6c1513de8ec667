package document

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// idAllowance is how far an id or a key that `feed` adds may take a line past the size limit.
const idAllowance = 128

// ExcerptBytes is how much of a refused line is kept.
const ExcerptBytes = 4096

// AppendWithID appends data, which parsed as line and has no id, with the given id in it.
func AppendWithID(dst, data []byte, line Line, id string) []byte {
	if blank := line.blankID; blank.end > 0 {
		dst = strconv.AppendQuote(append(dst, data[:blank.start]...), id)
		return append(dst, data[blank.end:]...)
	}
	dst = strconv.AppendQuote(append(dst, `{"id":`...), id)
	return append(append(dst, ','), data[1:]...)
}

// CanKeepLabels reports whether the line is a document with an id and no labels, and says nothing of keeping any.
func (l *Line) CanKeepLabels() bool {
	return l.Op == Put && l.ID != "" && len(l.Labels) == 0 && !l.saysKeep
}

// AppendKeepingLabels appends data, a line that [Line.CanKeepLabels], with "keep_labels" in it.
func AppendKeepingLabels(dst, data []byte) []byte {
	return append(append(dst, `{"keep_labels":true,`...), data[1:]...)
}

// AppendWithTime appends data, a valid line that may have "time": null, with a time in it.
func AppendWithTime(dst, data []byte, at time.Time) []byte {
	var members map[string]jsontext.Value
	lenient := jsontext.AllowInvalidUTF8(true)
	if json.Unmarshal(data, &members, lenient) != nil {
		return append(dst, data...)
	}
	members["time"] = strconv.AppendQuote(nil, at.UTC().Format(time.RFC3339Nano))
	line, _ := json.Marshal(members, lenient) // Its values have just been read.
	return append(dst, line...)
}

// Refusal is a line that `feed` refused. It travels as a stand-in for that line,
// so that the corpus records it with its file, however long or broken it was.
type Refusal struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Reason  string `json:"reason"`
	Excerpt string `json:"excerpt"`
}

func (r *Refusal) Error() string { return r.Reason }

const standInPrefix = `{"fqstream_refused":`

// AppendStandIn appends the line that stands for a refused one.
func (r *Refusal) AppendStandIn(dst []byte) []byte {
	encoded, _ := json.Marshal(r, jsontext.AllowInvalidUTF8(true)) // Strings and a number cannot fail.
	return append(append(append(dst, standInPrefix...), encoded...), '}')
}

func readStandIn(data []byte) *Refusal {
	body, found := bytes.CutPrefix(data, []byte(standInPrefix))
	if !found {
		return nil
	}
	var refusal Refusal
	if json.Unmarshal(bytes.TrimSuffix(body, []byte("}")), &refusal) != nil {
		return nil
	}
	for _, text := range []*string{&refusal.File, &refusal.Reason, &refusal.Excerpt} {
		*text = Excerpt([]byte(*text))
	}
	return &refusal
}

// Excerpt returns the start of a line as valid UTF-8.
func Excerpt(data []byte) string {
	if end := ExcerptBytes; len(data) > end {
		for end > ExcerptBytes-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		data = data[:end]
	}
	return strings.ToValidUTF8(string(data), "\ufffd")
}
