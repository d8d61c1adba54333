package xml

import (
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

// A value is text, or JSON that has not been looked into.
type value struct {
	text       string
	null, json bool
}

// A tag is how a key is written.
type tag struct {
	key, name        string
	opening, closing string
	attribute        bool
}

type pair struct {
	*tag
	value
}

type encoder struct {
	scope scope
	out   []byte
	tags  map[string]*tag
}

func (f fileFormat) Encode(a *rows.Arena, chunk rows.Rows, _ []entry.Field, fail rows.Fail) ([]byte, int, blockfile.NoSummary) {
	e := encoder{scope: f.scope, tags: map[string]*tag{}}
	names, shapes, size := chunk.Schema().Names(), chunk.Shapes(), 0
	texts, tags := make([]rows.Column, len(names)), make([]*tag, len(names))
	for k, name := range names {
		texts[k], tags[k] = format.Text(a, chunk.Column(k)), e.tag(name)
		size += len(texts[k].Data) + chunk.Len()*(2*len(name)+8)
	}
	e.out = rows.Alloc[byte](a, size+chunk.Len()*(2*len(f.row)+8))[:0]
	var pairs []pair
	written := 0
	for row := range chunk.Len() {
		pairs = pairs[:0]
		for _, k := range shapes.Lists[shapes.At(row)] {
			c := chunk.Column(int(k))
			v, kind := value{null: c.IsNull(row)}, c.Type.Kind
			if kind == entry.KindAny {
				kind = c.Children[c.Tags[row]].Type.Kind
			}
			if !v.null {
				v.text, v.json = texts[k].Text(row), kind == entry.KindJSON || kind.IsNested()
			}
			pairs = append(pairs, pair{tags[k], v})
		}
		start := len(e.out)
		if err := e.element(f.row, pairs, 0); err != nil {
			e.out = e.out[:start]
			fail(row, err)
		} else {
			e.out, written = append(e.out, '\n'), written+1
		}
	}
	return e.out, written, blockfile.NoSummary{}
}

func (e *encoder) tag(key string) *tag {
	t := e.tags[key]
	if t == nil {
		name, attribute := strings.CutPrefix(key, "@")
		name = e.scope.escapeName(name)
		t = &tag{key, name, "<" + name + ">", "</" + name + ">", attribute}
		e.tags[key] = t
	}
	return t
}

func (e *encoder) element(name string, pairs []pair, depth int) error {
	e.out = append(append(e.out, '<'), name...)
	for i, p := range pairs {
		if p.attribute {
			if err := e.attribute(p, pairs[:i]); err != nil {
				return p.blame(err)
			}
		}
	}
	e.out = append(e.out, '>')
	for _, p := range pairs {
		if !p.attribute {
			if err := e.content(p, depth); err != nil {
				return p.blame(err)
			}
		}
	}
	e.out = append(append(append(e.out, "</"...), name...), '>')
	return nil
}

// blame names the pair as the column. The outermost does so last.
func (p pair) blame(err error) error {
	located := rows.Locate(err, rows.Place{})
	located.Column, located.Text = p.key, strings.Clone(p.text)
	return located
}

// scalar returns a value with a JSON string or null read.
func (v value) scalar() value {
	switch {
	case !v.json || v.null:
	case v.text == "null":
		return value{null: true}
	case v.text[0] == '"':
		text, _ := jsontext.AppendUnquote(nil, v.text) // a column's JSON is valid
		return value{text: string(text)}
	}
	return v
}

var errNoName = errors.New("an element or attribute needs a name")

func (e *encoder) attribute(p pair, before []pair) (err error) {
	v := p.scalar()
	for _, other := range before {
		if other.tag == p.tag {
			return errors.New("an element cannot have two attributes of one name")
		}
	}
	if p.name == "" {
		return errNoName
	} else if !v.null {
		e.out, err = xmlscan.AppendEscaped(append(append(append(e.out, ' '), p.name...), `="`...), v.text, xmlscan.Start)
		e.out = append(e.out, '"')
	}
	return err
}

func (e *encoder) content(p pair, depth int) (err error) {
	switch v := p.scalar(); {
	case p.name == "":
		return errNoName
	case depth > maxDepth:
		return errTooDeep
	case p.key == textKey:
		e.out, err = xmlscan.AppendEscaped(e.out, v.text, xmlscan.Text)
	case p.key == markupKey:
		e.out, err = append(e.out, v.text...), checkMarkup(v.text)
	case v.null:
		e.out = append(append(append(e.out, '<'), p.name...), ` xsi:nil="true"/>`...)
	case v.json && rawjson.IsObject(v.text):
		var pairs []pair
		for key, member := range rawjson.Members(v.text) {
			pairs = append(pairs, pair{e.tag(key), value{text: member, json: true}})
		}
		return e.element(p.name, pairs, depth+1)
	case v.json && rawjson.IsArray(v.text):
		return e.list(p.tag, v.text, depth)
	default:
		e.out, err = xmlscan.AppendEscaped(append(e.out, p.opening...), v.text, xmlscan.Text)
		e.out = append(e.out, p.closing...)
	}
	return err
}

// list repeats an element. A list within it has no name, so its elements are named item.
func (e *encoder) list(t *tag, array string, depth int) (err error) {
	count := 0
	for item := range rawjson.Items(array) {
		if v := (value{text: item, json: true}); rawjson.IsArray(item) {
			err = e.element(t.name, []pair{{e.tag("item"), v}}, depth+1)
		} else {
			err = e.content(pair{t, v}, depth)
		}
		if count++; err != nil {
			return err
		}
	}
	if count < 2 {
		e.out = append(append(append(e.out, listMark...), t.name...), "?>"...)
	}
	return nil
}

// checkMarkup makes sure that text, which is written as it stands, cannot break the document.
func checkMarkup(text string) error {
	d := stdxml.NewDecoder(strings.NewReader("<m>" + text + "</m>"))
	for depth := 0; ; {
		token, err := d.Token()
		switch token := token.(type) {
		case stdxml.StartElement:
			depth++
		case stdxml.EndElement:
			if depth--; depth == 0 && d.InputOffset() == int64(len(text)+len("<m></m>")) {
				return nil
			} else if depth == 0 {
				err = io.ErrUnexpectedEOF
			}
		case stdxml.Directive:
			err = fmt.Errorf("it declares %.20q", token)
		}
		if err != nil {
			return fmt.Errorf("it is not well-formed XML: %w", err)
		}
	}
}
