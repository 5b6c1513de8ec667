package records

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

const maxXMLDepth = 200

// boundedXML is a decoder that holds no more than one record's worth of input. The
// standard decoder never fetches or expands the entities that a file declares.
type boundedXML struct {
	*xml.Decoder
	input io.LimitedReader
	limit int
	depth int
}

func newBoundedXML(input io.Reader, limit int) *boundedXML {
	d := &boundedXML{input: io.LimitedReader{R: input}, limit: limit}
	d.Decoder = xml.NewDecoder(&d.input)
	d.beginRecord()
	return d
}

// beginRecord renews the allowance of input, which includes what the decoder reads ahead.
func (d *boundedXML) beginRecord() { d.input.N = int64(d.limit) + 4096 }

func (d *boundedXML) next() (xml.Token, error) {
	token, err := d.Token()
	if err != nil && d.input.N <= 0 {
		return nil, fmt.Errorf("one record passes the limit of %s: split it", humanize.IBytes(uint64(d.limit)))
	}
	switch token.(type) {
	case xml.StartElement:
		if d.depth++; d.depth > maxXMLDepth {
			return nil, fmt.Errorf("the XML is nested deeper than the limit of %d", maxXMLDepth)
		}
	case xml.EndElement:
		d.depth--
	}
	return token, err
}

func (d *boundedXML) line() int {
	line, _ := d.InputPos()
	return line
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
