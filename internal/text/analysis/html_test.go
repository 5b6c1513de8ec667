package analysis

import (
	"slices"
	"strings"
	"testing"
)

func TestVisible(t *testing.T) {
	stripping := newAnalyzer(t, Options{StripHTML: true}, testTermBytes)
	plain := newAnalyzer(t, Options{}, testTermBytes)
	for markup, want := range map[string]string{
		"":                                  "",
		"1 < 2 & AT&T":                      "1 < 2 & AT&T",
		"<P>caf&eacute;</P><p>&#x6f;ak</p>": "café\n\noak",
		"<b>o</b>a<!-- <p> -->k":            "oak",
		`<a title="a > b">elm</a><br/>fir`:  "elm\n\nfir",
		"&lt;b&gt; &amp;amp;":               "<b> &amp;",
		"<script>a('<p>')</script>oak":      "oak",
		"oak<style>p {}":                    "oak",
		`<script src="a"/>oak`:              "oak",
		"<noscript><i>oak</i></noscript>":   "oak",
		"<one>oak</one><two>elm</two>":      "oak\n\nelm",
		"<!DOCTYPE html><![CDATA[oak]]>":    "oak",
		`oak<a href="cut off`:               "oak",
		strings.Repeat("<div>", 1e5) + "a":  "a",
	} {
		text := []byte(markup)
		if got := stripping.Visible(text); string(got) != want || string(text) != markup {
			t.Errorf("Visible(%.60q) = %q, want %q and the input unchanged", markup, got, want)
		}
		if got := plain.Visible(text); string(got) != markup {
			t.Errorf("without the setting, Visible(%.60q) = %.60q", markup, got)
		}
	}
}

func TestOnlyBlocksBreakPhrases(t *testing.T) {
	const markup = "<li>red <em>oak</em></li><li>elm</li>"
	for _, tokenizer := range []string{"unicode", "whitespace"} {
		a := newAnalyzer(t, Options{Tokenizer: tokenizer, StripHTML: true}, testTermBytes)
		if got, want := a.Terms(markup), []string{"red", "oak", "elm"}; !slices.Equal(got, want) {
			t.Fatalf("%s: terms %q, want %q", tokenizer, got, want)
		}
		if tokens, _ := a.Scan(nil, []byte(markup)); tokens[1].Join != Space || tokens[2].Join != Break {
			t.Errorf("%s: tokens %v, want a space and then a break", tokenizer, tokens)
		}
	}
}
