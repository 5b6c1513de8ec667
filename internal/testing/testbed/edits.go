package testbed

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// Edit is one line of a feed.
type Edit struct {
	ID         string    `json:"id"`
	Title      string    `json:"title,omitempty"`
	Text       *string   `json:"text,omitempty"`
	Labels     []string  `json:"labels,omitempty"`
	Relabel    *[]string `json:"relabel,omitempty"`
	KeepLabels bool      `json:"keep_labels,omitempty"`
	Delete     bool      `json:"delete,omitempty"`
	// Time is in Unix seconds, and long past.
	Time int64 `json:"time,omitempty"`
	// Window, if set, stands for a control record. It is a message of its own.
	Window *schema.Window `json:"-"`
	// Fold, if set, stands for the switch that ends a reindex: to an analyzer that folds case, or to one that does not.
	Fold *bool `json:"-"`
	// Bad, if set, is sent instead of the rest.
	Bad string `json:"-"`
}

// Lines returns edits as one message.
func Lines(edits []Edit) []byte {
	var lines []byte
	for _, edit := range edits {
		line, _ := json.Marshal(edit) // Strings cannot fail.
		if edit.Bad != "" {
			line = []byte(edit.Bad)
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

// Folding returns the reindex that [Edit.Fold] stands for.
func Folding(fold bool) schema.Reindex {
	if fold {
		return schema.Reindex{Tokenizer: schema.TokenizerUnicode, Language: "none"}
	}
	return schema.Reindex{Tokenizer: schema.TokenizerWhitespace}
}

// RandomEdit returns an add, replacement, relabel, delete or bad line for one of
// a few ids. Some words are common and the rest rare, so terms keep dying and being born.
func RandomEdit(random *rand.Rand, ids int) Edit {
	edit := Edit{ID: fmt.Sprint("d", random.IntN(ids))}
	labels := []string{}
	for _, label := range []string{"red", "green", "blue"} {
		if random.IntN(3) == 0 {
			labels = append(labels, label)
		}
	}
	switch draw := random.IntN(20); {
	case draw == 0:
		edit.Bad = []string{`{"id":"d0","text":`, `[4]`, "\xff", `{"id":"d1"}`}[random.IntN(4)]
	case draw < 4:
		edit.Delete = true
	case draw < 7:
		edit.Relabel = &labels
	default:
		words := make([]string, random.IntN(12))
		for i := range words {
			words[i] = fmt.Sprint("w", random.IntN(1+random.IntN(1+random.IntN(200))))
			if i%4 == 3 {
				words[i] = strings.ToUpper(words[i])
			}
		}
		edit.Text, edit.Labels = new(strings.Join(words, " ")), labels
		edit.KeepLabels = len(words)%2 == 1
		edit.Title = strings.Repeat(" \t", random.IntN(3)) // It has no words, so only the kept text shows it.
	}
	return edit
}
