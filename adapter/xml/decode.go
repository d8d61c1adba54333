package xml

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

// The keys that are not names.
const textKey, markupKey = "#text", "#xml"

// listMark opens a processing instruction, which other readers pass over. It names an element that is
// a list, though it is not repeated.
const listMark = "<?rowmill-list "

var errEncoding = errors.New(`the text is not UTF-8; the document must declare its encoding, as in <?xml version="1.0" encoding="windows-1252"?>`)

// A recoder turns elements into JSON objects, which become rows as any other documents do.
type recoder struct {
	*source
	s       xmlscan.Scanner
	out     []byte
	text    []byte   // of the open elements
	members []member // of the open elements
	keys    map[string]*key
	last    *key
	stamp   int
}

// A key is the name of an element or an attribute.
type key struct {
	name      string // as written, with any prefix that the user gave
	attribute bool
	quoted    []byte // in JSON, with its colon
	// always says that it gives a list at any depth. The next two are of a declared column.
	always, list, trimmed bool

	next         *key // that followed it last time
	stamp, count int  // of the object in which it was last seen
	rank         int
}

// A member is a key, and where its value is in the output.
type member struct {
	*key
	from, to int
}

func (d *document) decode(r *run, memory extractor.Memory) (extractor.Decoded, error) {
	const mostKeys = 1 << 16
	c, _ := d.idle.Get().(*recoder)
	if c == nil || len(c.keys) > mostKeys {
		c = &recoder{source: d.source, keys: map[string]*key{}, last: &key{}}
	}
	defer d.idle.Put(c)
	var failure error
	c.out, c.text, c.members = c.out[:0], c.text[:0], c.members[:0]
	docs := make([][]byte, 0, len(r.elements))
	for _, e := range r.elements {
		start := len(c.out)
		c.s = xmlscan.Scanner{Data: r.data[:e.to], At: e.from}
		c.s.Next()
		if err := c.element(e.scope, 0, false); err != nil {
			failure = rows.Locate(err, r.at(c.s.From))
			break
		}
		docs = append(docs, c.out[start:]) // later ones leave these bytes as they are
	}
	return filescan.Documents(docs, d.wanted, r, memory).Cast(d.own), failure
}

func (c *recoder) key(name []byte, attribute bool) (*key, error) {
	if k := c.last.next; k != nil && k.attribute == attribute && k.name == string(name) {
		c.last = k
		return k, nil
	}
	plain := bytes.Clone(name)
	if attribute {
		plain = append([]byte("@"), name...)
	}
	column := string(xmlscan.HexUnescape(plain))
	k := c.keys[column]
	if k == nil {
		quoted, err := jsontext.AppendQuote(nil, column)
		if err != nil {
			return nil, errEncoding
		}
		k = &key{name: string(name), attribute: attribute, quoted: append(quoted, ':'), always: slices.Contains(c.options.lists, column)}
		if i := c.own.Index(column); i >= 0 {
			kind := c.own.Fields()[i].Type.Kind
			k.list, k.trimmed = kind == entry.KindList, !kind.IsBinary() && kind != entry.KindAny && kind != entry.KindList
		}
		c.keys[column] = k
	}
	c.last.next, c.last = k, k
	return k, nil
}

// element reads the element that has just been opened. At depth 0 it is a row, and so an object.
func (c *recoder) element(outer scope, depth int, trimmed bool) error {
	s := &c.s
	if depth > 0 && len(s.Body) == 0 && !trimmed && c.plainElement() {
		return nil
	} else if depth > maxDepth {
		return errTooDeep
	}
	written, inner, open := s.Name, outer.within(s.Body), !s.Empty
	start, first, text := len(c.out), len(c.members), len(c.text)
	c.out = append(c.out, '{')
	null, err := c.attributes(inner, depth)
	children, afterAttributes, content := len(c.members), len(c.out), s.At
	for open && err == nil {
		switch kind := s.Next(); kind {
		case xmlscan.Text, xmlscan.CDATA:
			c.text, err = xmlscan.AppendText(c.text, s.Body, kind)
		case xmlscan.Start:
			err = c.child(inner, depth)
		case xmlscan.Other:
			err = c.markList(inner)
		case xmlscan.End, xmlscan.None:
			if open = false; !bytes.Equal(s.Name, written) {
				err = mismatch(string(written), s.Name)
			}
		}
	}
	switch own := c.text[text:]; {
	case err != nil:
	case len(c.members) > children && xmlscan.IsSpace(own):
		c.endObject(start, first, depth)
	case len(c.members) > children: // text among elements has no order as keys
		c.members, c.out = c.members[:children], c.out[:afterAttributes]
		err = c.member([]byte(markupKey), false, s.Data[content:s.From], depth)
		c.endObject(start, first, depth)
	case children > first || depth == 0:
		if len(own) > 0 && (depth > 0 || !xmlscan.IsSpace(own)) {
			err = c.member([]byte(textKey), false, own, depth)
		}
		c.endObject(start, first, depth)
	case null && len(own) == 0:
		c.out = append(c.out[:start], "null"...)
	default:
		c.out, err = appendValue(c.out[:start], own, trimmed)
	}
	c.members, c.text = c.members[:first], c.text[:text]
	return err
}

// asIs marks the bytes that are the same in XML's text and in a JSON string.
var asIs = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '<' && c != '&' && c != '"' && c != '\\'
	}
	return table
}()

// plainElement is a short way through an element of nothing but plain text.
func (c *recoder) plainElement() bool {
	s := &c.s
	rest, end := s.Data[s.At:], 0
	for end < len(rest) && asIs[rest[end]] {
		end++
	}
	after := end + len("</") + len(s.Name)
	if s.Empty || after >= len(rest) || rest[end] != '<' || rest[end+1] != '/' || rest[after] != '>' || !bytes.Equal(rest[end+2:after], s.Name) {
		return false
	}
	c.out, s.At = append(append(append(c.out, '"'), rest[:end]...), '"'), s.At+after+1
	return true
}

func appendValue(out, text []byte, trimmed bool) ([]byte, error) {
	if trimmed {
		if text = bytes.TrimSpace(text); len(text) == 0 {
			return append(out, "null"...), nil
		}
	}
	out, err := jsontext.AppendQuote(out, text)
	if err != nil {
		return out, &rows.ValueError{Text: string(text), Err: errEncoding}
	}
	return out, nil
}

func (c *recoder) attributes(inner scope, depth int) (null bool, err error) {
	first, text := len(c.members), len(c.text)
	for rest := c.s.Body; len(rest) > 0 && err == nil; c.text = c.text[:text] {
		var name, value []byte
		if name, value, rest = xmlscan.Attribute(rest); name == nil && len(rest) > 0 {
			return false, xmlscan.ErrAttribute
		}
		if _, binds := declaredPrefix(name); binds || name == nil {
			continue
		} else if inner.isNil(name) {
			null = string(value) == "true" || string(value) == "1"
			continue
		} else if bytes.IndexByte(name, ':') >= 0 { // else it is in no namespace
			name = inner.rename(name, c.options.namespaces)
		}
		if c.text, err = xmlscan.AppendText(c.text, value, xmlscan.Start); err == nil {
			err = c.member(name, true, c.text[text:], depth)
		}
	}
	if err == nil && c.tally(c.members[first:]) {
		err = fmt.Errorf("<%s> has two attributes of one name", c.s.Name)
	}
	return null, err
}

// member adds a key whose value is text.
func (c *recoder) member(name []byte, attribute bool, text []byte, depth int) error {
	k, err := c.key(name, attribute)
	if err != nil {
		return err
	}
	c.out = append(c.out, k.quoted...)
	from := len(c.out)
	c.out, err = appendValue(c.out, text, depth == 0 && k.trimmed)
	c.members, c.out = append(c.members, member{k, from, len(c.out)}), append(c.out, ',')
	return err
}

func (c *recoder) child(inner scope, depth int) error {
	name := c.s.Name
	if c.options.namespaces != nil {
		name = inner.within(c.s.Body).rename(name, c.options.namespaces)
	}
	k, err := c.key(name, false)
	if err != nil {
		return err
	}
	c.out = append(c.out, k.quoted...)
	from := len(c.out)
	if err = c.element(inner, depth+1, depth == 0 && k.trimmed); err != nil {
		return rows.InColumn(err, k.name)
	}
	c.members, c.out = append(c.members, member{k, from, len(c.out)}), append(c.out, ',')
	return nil
}

// markList adds a member with no value, if the token is a [listMark].
func (c *recoder) markList(inner scope) error {
	name, marks := bytes.CutPrefix(c.s.Data[c.s.From:c.s.At-len("?>")], []byte(listMark))
	if !marks {
		return nil
	} else if c.options.namespaces != nil {
		name = inner.rename(name, c.options.namespaces)
	}
	k, err := c.key(name, false)
	if err == nil {
		c.members = append(c.members, member{key: k})
	}
	return err
}

// tally counts and ranks the members' keys, and reports whether one is repeated.
func (c *recoder) tally(members []member) (repeated bool) {
	c.stamp++
	for i, m := range members {
		if m.stamp != c.stamp {
			m.stamp, m.count, m.rank = c.stamp, 0, i
		}
		m.count++
		repeated = repeated || m.count > 1
	}
	return repeated
}

// endObject closes the object that starts at an offset and a member, and gathers the values of each list.
func (c *recoder) endObject(start, first, depth int) {
	members := c.members[first:]
	isList := func(m member) bool { // a lone nil element is how a null list is written
		return m.count > 1 || m.from == m.to || (m.always || m.list && depth == 0) && string(c.out[m.from:m.to]) != "null"
	}
	if c.tally(members); slices.ContainsFunc(members, isList) {
		slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.rank, b.rank) })
		end := len(c.out)
		for i, m := range members {
			if i == 0 || members[i-1].key != m.key {
				if c.out = append(c.out, m.quoted...); isList(m) {
					c.out = append(c.out, '[')
				}
			}
			if m.from < m.to {
				c.out = append(append(c.out, c.out[m.from:m.to]...), ',')
			}
			if isList(m) && (i+1 == len(members) || members[i+1].key != m.key) {
				c.out = append(bytes.TrimSuffix(c.out, []byte(",")), "],"...)
			}
		}
		c.out = append(c.out[:start+1], c.out[end:]...)
	}
	if len(members) > 0 {
		c.out = c.out[:len(c.out)-1]
	}
	c.out = append(c.out, '}')
}
