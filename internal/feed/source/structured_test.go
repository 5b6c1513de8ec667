package source

import (
	"strings"
	"testing"
)

// roomy runs cases under the default limits, since a record of these formats is longer than the tests' own.
func roomy(t *testing.T, cases []fileCase) {
	for i := range cases {
		cases[i].roomy = true
	}
	runCases(t, cases)
}

func rss(items string) string {
	return `<rss version="2.0"><channel><title>Town</title>` + items + `</channel></rss>`
}

func TestNews(t *testing.T) {
	roomy(t, []fileCase{
		{name: "RSS", path: "a.xml", content: `<?xml version="1.0"?>
<rss xmlns:c="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/"><channel><title>Town</title>
<item><media:title>A photo</media:title><title>Fish & chips&nbsp;up</title><link>http://a.test/1?a=1&b=2</link><guid>g1</guid><category>Food</category>
  <description>Short</description><c:encoded><![CDATA[<p>Caf&eacute; <b>s</b>hut</p><script>x()</script><p>today</p>]]></c:encoded>
  <pubDate>Fri, 14 Mar 2025 16:30:00 EST</pubDate></item>
<item><link>http://a.test/2</link><description>&lt;i&gt;oak&lt;/i&gt; and <b>elm</b></description></item></channel></rss>`,
			want: []string{
				`3 {"id":"g1","title":"Fish & chips` + "\u00a0" + `up","text":"Café shut\n\ntoday","tags":["Food"],"time":"2025-03-14T21:30:00Z","meta":{"link":"http://a.test/1?a=1&b=2"}}`,
				`6 {"id":"http://a.test/2","text":"oak and elm","meta":{"link":"http://a.test/2"}}`,
			}},
		{name: "Atom", path: "a.atom", content: `<feed xmlns="http://www.w3.org/2005/Atom"><id>feed</id>
<entry><source><id>other</id><title>Other</title></source><id>e1</id><title>Vec&lt;T&gt;</title><link rel="edit" href="no"/><link href="yes"/><category term="Code"/>
  <updated>2025-03-15T00:00:00Z</updated><published>2025-03-14T00:00:00Z</published><author><name>Desk</name></author>
  <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>a &lt;b&gt;</p><p>c</p></div></content></entry></feed>`,
			options: Options{LabelField: []string{"author"}},
			want:    []string{`2 {"id":"e1","title":"Vec<T>","text":"a <b>\n\nc","labels":["Desk"],"tags":["Code"],"time":"2025-03-14T00:00:00Z","meta":{"link":"yes"}}`}},
		{name: "RSS 1.0 in Latin-1", path: "a.rss", content: `<?xml version="1.0" encoding="ISO-8859-1"?><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" ` +
			"xmlns=\"http://purl.org/rss/1.0/\"><item r:about=\"u\"><title>caf\xe9</title><dc:date>2025-03-14</dc:date></item></r:RDF>",
			want: []string{`1 {"id":"u","title":"café","text":"","time":"2025-03-14T00:00:00Z"}`}},
		{name: "entities stay as they are", path: "a.rss",
			content: `<!DOCTYPE rss [<!ENTITY own "oak"><!ENTITY outer SYSTEM "a.rss">]>` + rss(`<item><guid>1</guid><title>&own; &outer;</title></item>`),
			want:    []string{`1 {"id":"1","title":"&own; &outer;","text":""}`}},
		{name: "other XML", path: "a.xml", content: "<note>oak</note>", want: []string{`1 {"id":"a.xml","text":"<note>oak</note>"}`}, warning: "a.xml: this is no RSS"},
		{name: "a web page", path: "a.rss", content: "<!doctype html><html><body>Hello", refused: "this is a web page"},
		{name: "a web page with no html tag", path: "a.rss", content: "<!DOCTYPE html><meta charset=utf-8><p>Hello", refused: "this is a web page"},
		{name: "a web page that is no XML", path: "a.rss", content: "<!-- a -- b --><html>", refused: "may be a web page"},
		{name: "plain text keeps its <", path: "a.rss",
			content: rss(`<item><guid>1</guid><title>Is vector&lt;int&gt; slow &amp;amp; big?</title><description>If x&lt;y then z</description></item>` +
				`<item><guid>2</guid><title>oak&lt;br&gt;elm</title><description>&lt;img src="a"&gt;fir</description></item>`),
			want: []string{`1 {"id":"1","title":"Is vector<int> slow & big?","text":"If x<y then z"}`, `1 {"id":"2","title":"oak\n\nelm","text":"fir"}`}},
		{name: "no extension", path: "feed", content: rss(""), refused: "give --format rss"},
		{name: "cut off", path: "a.rss", content: "<rss><channel><item><title>oak</title></item>", refused: "unexpected EOF"},
		{name: "too deep", path: "a.rss", content: rss(strings.Repeat("<a>", 500)), refused: "nested deeper than the limit"},
		{name: "too long", path: "a.rss", content: rss("<item><title>" + strings.Repeat("oak ", 5<<20)), refused: "passes the limit of 16 MiB"},
	})
}

func TestRecordsWithNoIDGetOneFromTheirContent(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.rss", rss("<item><title>oak</title></item><item><title>elm</title></item><item><title>oak</title></item>"))
	writeFile(t, "a.mbox", "From -\nTo: a\n\noak\n\nFrom -\nTo: a\n\nelm\n\nFrom -\nTo: a\n\noak\n")
	for _, path := range []string{"a.rss", "a.mbox"} {
		got, err := readAll(mustOpen(t, Options{}, path))
		if err != nil || len(got) != 3 {
			t.Fatalf("%s: got %q, %v", path, got, err)
		}
		id := func(i int) string { return strings.Split(got[i], `"`)[3] }
		if id(0) != id(2) || id(0) == id(1) {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

const mailbox = `From desk@a.test Fri Mar 14 21:30:00 2025
Message-ID: <1@a.test>
From: =?utf-8?q?Caf=C3=A9?= <desk@a.test>
Subject: =?iso-8859-1?q?Caf=E9?= shut
Date: Fri, 14 Mar 2025 22:30:00 +0100 (CET)
Content-Type: multipart/mixed; boundary=out

--out
Content-Type: text/plain
Content-Disposition: attachment

not this
--out
Content-Type: multipart/alternative; boundary=in

--in
Content-Type: text/plain; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

It costs 5 =80.

On Thursday, the desk
wrote:
> nor this
--in
Content-Type: text/html

<p>nor this</p>
--in--
--out--

From desk@a.test Fri Mar 14 21:31:00 2025
Message-ID: <2@a.test>
Content-Type: text/plain; charset=runes

oak

From desk@a.test Fri Mar 14 21:32:00 2025
Message-ID: <3@a.test>
Date: Fri, 14 Mar 2025 16:30:00 EST

>From here on

From now on, elm
-----Original Message-----
not this
`

func TestMail(t *testing.T) {
	roomy(t, []fileCase{
		{name: "mailbox", path: "a.mbox", content: mailbox, want: []string{
			`1 {"id":"1@a.test","title":"Café shut","text":"It costs 5 €.","time":"2025-03-14T21:30:00Z","meta":{"from":"Café <desk@a.test>"}}`,
			"32 ! unknown charset", `38 {"id":"3@a.test","text":"From here on\n\nFrom now on, elm","time":"2025-03-14T21:30:00Z"}`,
		}},
		{name: "HTML alone", path: "a.eml", want: []string{`1 {"id":"4","text":"oak & elm"}`},
			content: "Message-ID: <4>\r\nContent-Type: text/html\r\n\r\n<div>oak &amp; elm</div><div>The desk wrote:</div><blockquote>fir<blockquote>ash</blockquote>fir</blockquote>"},
		{name: "base64", path: "a.eml", content: "Message-ID: <5>\nContent-Transfer-Encoding: base64\n\nb2Fr\n", want: []string{`1 {"id":"5","text":"oak"}`}},
		{name: "no charset", path: "a.eml", content: "Message-ID: <6>\n\ncaf\xe9", want: []string{"1 ! --encoding"}},
		{name: "a named charset", path: "a.eml", content: "Message-ID: <6>\nSubject: é\n\ncaf\xe9", options: Options{Encoding: "latin1"},
			want: []string{`1 {"id":"6","title":"é","text":"café"}`}},
		{name: "empty", path: "a.mbox", content: "\n"},
		{name: "no extension", path: "Inbox", content: mailbox, refused: "give --format mail"},
	})
}
