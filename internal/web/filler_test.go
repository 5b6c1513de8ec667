package web_test

import (
	"testing"

	"github.com/fqstream/fqstream/internal/web"
)

func TestTelling(t *testing.T) {
	for display, want := range map[string]bool{
		"1987": false, "3.5": false, "Two": false, "twenty-one": false, "SAID": false, "5 mln": false, "zero": false, "according": false, "3RD": false,
		"ferry": true, "B52": true, "first aid": true, "one-way": true, "東京": true, "const": true,
	} {
		if got := web.Telling(display); got != want {
			t.Errorf("Telling(%q) = %t", display, got)
		}
	}
}
