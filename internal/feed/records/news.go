package records

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

const atomSpace = "http://www.w3.org/2005/Atom"

// prefixes gives the usual prefix of each extension that is read. Others, such as media:title, must not pass for RSS's own elements.
var prefixes = map[string]string{
	atomSpace: "atom:", "http://purl.org/atom/ns#": "atom:", "http://purl.org/rss/1.0/": "", "http://backend.userland.com/rss2": "", "": "",
	"http://purl.org/rss/1.0/modules/content/": "content:", "content": "content:", "http://purl.org/dc/elements/1.1/": "dc:", "dc": "dc:",
}

func newNewsDecoder(text io.Reader, decoded bool, limit int) *boundedXML {
	d := newBoundedXML(text, limit)
	d.Strict, d.Entity = false, xml.HTMLEntity // Real feeds have a bare & and &nbsp;.
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if decoded || strings.HasPrefix(strings.ToLower(label), "utf-16") { // Its byte-order mark has been obeyed, or the label could not have been read.
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	return d
}

var errWebPage = errors.New("this is a web page, not an RSS or Atom feed: look on the page for a link to its feed")

// readRoot reads up to the root element, which must be a feed's.
func readRoot(d *boundedXML) error {
	declaresHTML := false
	for {
		token, err := d.next()
		if directive, ok := token.(xml.Directive); ok {
			declaresHTML = bytes.HasPrefix(bytes.ToLower(directive), []byte("doctype html"))
		}
		if broken, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return fmt.Errorf("this is no RSS or Atom feed, and may be a web page (%s): check the address, or give --format", broken.Msg)
		} else if errors.Is(err, io.EOF) {
			return errors.New("this is not XML, so it is no RSS or Atom feed: check the address, or give --format")
		} else if err != nil {
			return err
		}
		if root, ok := token.(xml.StartElement); ok {
			switch name := strings.ToLower(root.Name.Local); {
			case name == "rss" || name == "feed" || name == "rdf":
				return nil
			case name == "html" || declaresHTML:
				return errWebPage
			}
			return fmt.Errorf("the XML begins with <%.60s>, so it is no RSS or Atom feed: convert it to JSON Lines", root.Name.Local)
		}
	}
}

// IsNews reports whether the start of a file is that of an RSS or Atom feed.
func IsNews(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) && readRoot(newNewsDecoder(bytes.NewReader(start), true, len(start))) == nil
}

// News reads the items of RSS or Atom, each of up to limit bytes. Unless the text is already decoded, its declaration names its encoding.
func News(text io.Reader, decoded bool, limit int, yield Yield) error {
	d := newNewsDecoder(text, decoded, limit)
	if err := readRoot(d); err != nil {
		return err
	}
	for d.depth > 0 {
		token, err := d.next()
		if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok || !strings.EqualFold(start.Name.Local, "item") && !strings.EqualFold(start.Name.Local, "entry") {
			continue
		}
		d.beginRecord()
		line := d.line()
		read, err := readItem(d, start)
		if err != nil {
			return err
		}
		if !yield(read.entry().record(line)) {
			break
		}
	}
	return nil
}

// item has the first text of each element, by its name in lower case.
type item struct {
	fields map[string]string
	tags   []string
}

func readItem(d *boundedXML, start xml.StartElement) (item, error) {
	it := item{fields: map[string]string{"about": attribute(start, "about")}}
	for depth := d.depth; d.depth >= depth; {
		token, err := d.next()
		if err != nil {
			return it, err
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		prefix, known := prefixes[element.Name.Space]
		name := strings.ToLower(element.Name.Local)
		switch {
		case element.Name.Space == start.Name.Space:
			prefix = ""
		case !known:
			prefix = "other:"
		}
		if name == "group" || name == "author" && start.Name.Local == "entry" {
			continue // What is wanted is inside: a video's description, or a name.
		}
		text, err := readText(d, element, start.Name.Local == "entry")
		if err != nil {
			return it, err
		}
		it.add(prefix+name, text, element)
	}
	return it, nil
}

func (it *item) add(name, text string, element xml.StartElement) {
	switch name {
	case "category", "dc:subject":
		if tag := cmp.Or(text, attribute(element, "term")); tag != "" {
			it.tags = append(it.tags, tag)
		}
		return
	case "link", "atom:link":
		if rel := attribute(element, "rel"); rel == "" || rel == "alternate" {
			text = cmp.Or(attribute(element, "href"), text)
		}
	}
	it.fields[name] = cmp.Or(it.fields[name], text)
}

// htmlTag tells HTML from plain text with a < in it, since RSS does not say which it has.
var htmlTag = regexp.MustCompile(`(?i)</[a-z][^<>]*>|<!--|<[a-z][^<>]*/>|<(?:br|hr|p|li|div)>|<[a-z]+\s+[a-z-]+=[^<>]*>`)

// readText returns an element's content without markup, whether that is escaped, in CDATA or written as XML.
func readText(d *boundedXML, element xml.StartElement, inAtom bool) (string, error) {
	name := strings.ToLower(element.Name.Local)
	escapesHTML := slices.Contains([]string{"title", "description", "encoded", "summary", "content"}, name)
	if inAtom {
		escapesHTML = slices.Contains([]string{"html", "text/html"}, attribute(element, "type"))
	}
	var markup strings.Builder
	for depth := d.depth; ; {
		token, err := d.next()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			if escapesHTML && d.depth == depth {
				markup.Write(token)
			} else {
				markup.WriteString(html.EscapeString(string(token)))
			}
		case xml.StartElement:
			markup.WriteString("<" + token.Name.Local + ">")
		case xml.EndElement:
			if d.depth >= depth {
				markup.WriteString("</" + token.Name.Local + ">")
				continue
			}
			content := markup.String()
			if !inAtom && !htmlTag.MatchString(content) {
				content = strings.ReplaceAll(content, "<", "&lt;")
			}
			return visible(content), nil
		}
	}
}

func (it item) entry() *entry {
	f := it.fields
	link, summary := cmp.Or(f["link"], f["atom:link"]), cmp.Or(f["description"], f["summary"], f["other:description"], f["other:summary"])
	e := &entry{
		Title: cmp.Or(f["title"], f["dc:title"]), Text: cmp.Or(f["content:encoded"], f["content"], summary), Tags: it.tags,
		Time:   cmp.Or(f["pubdate"], f["published"], f["dc:date"], f["issued"], f["updated"], f["atom:updated"]),
		Others: map[string]string{"summary": summary, "link": link, "author": cmp.Or(f["dc:creator"], f["author"], f["name"])},
	}
	if e.ID = cmp.Or(f["guid"], f["id"], f["about"], link); e.ID == "" {
		e.ID = contentID(e.Title, e.Text, e.Time)
	}
	if link != "" {
		e.Meta = map[string]string{"link": link}
	}
	return e
}
