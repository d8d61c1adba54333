package xml

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/rowmill/rowmill/internal/xmlscan"
)

const instanceURI = "http://www.w3.org/2001/XMLSchema-instance"

// A binding ties a prefix to a namespace.
type binding struct{ prefix, uri string }

// A scope is the bindings in force, with the innermost last.
type scope []binding

// declaredPrefix reports whether an attribute of this name binds a prefix, and which.
func declaredPrefix(name []byte) ([]byte, bool) {
	rest, ok := bytes.CutPrefix(name, []byte("xmlns"))
	if !ok || len(rest) == 0 {
		return nil, ok
	}
	return rest[1:], rest[0] == ':'
}

// within returns the scope inside a start tag.
func (s scope) within(attributes []byte) scope {
	if len(attributes) < len(` xmlns=""`) || !bytes.Contains(attributes, []byte("xmlns")) {
		return s
	}
	s = slices.Clip(s)
	for name, value, rest := xmlscan.Attribute(attributes); name != nil; name, value, rest = xmlscan.Attribute(rest) {
		if prefix, ok := declaredPrefix(name); ok {
			uri, _ := xmlscan.AppendText(nil, value, xmlscan.Start) // a malformed one matches no namespace
			s = append(s, binding{string(prefix), string(uri)})
		}
	}
	return s
}

func (s scope) uriOf(name []byte) string {
	prefix := name[:max(len(name)-len(xmlscan.Local(name))-1, 0)]
	for _, b := range slices.Backward(s) {
		if b.prefix == string(prefix) {
			return b.uri
		}
	}
	return ""
}

// rename returns a name with the prefix that the user gave its namespace, if any.
func (s scope) rename(name []byte, given []binding) []byte {
	for _, b := range given {
		if b.uri != s.uriOf(name) {
			continue
		} else if b.prefix == "" {
			return xmlscan.Local(name)
		}
		return append([]byte(b.prefix+":"), xmlscan.Local(name)...)
	}
	return name
}

// isNil reports whether an attribute is xsi:nil.
func (s scope) isNil(name []byte) bool {
	return bytes.HasSuffix(name, []byte(":nil")) && (string(name) == "xsi:nil" || s.uriOf(name) == instanceURI)
}

// escapeName writes what a name in XML cannot have as databases do: "unit price" as unit_x0020_price.
// It leaves a colon only after a prefix that is bound.
func (s scope) escapeName(name string) string {
	colon := -1
	if local := xmlscan.Local([]byte(name)); len(local) > 0 && len(local) < len(name)-1 {
		if at := len(name) - len(local) - 1; name[:at] == "xml" || s.uriOf([]byte(name)) != "" {
			colon = at
		}
	}
	return string(xmlscan.AppendHexEscaped(nil, name, func(at int, r rune) bool {
		switch {
		case at == 0 && name == "xmlns":
			return false
		case at == colon || r == '_' || isNameLetter(r):
			return true
		}
		return at != colon+1 && at != 0 && (r == '-' || r == '.' || '0' <= r && r <= '9')
	}))
}

func isNameLetter(r rune) bool {
	return unicode.IsLetter(r) && (r < 0x80 || r >= 0xC0 && r < 0x2000 || r >= 0x3041 && r < 0xD800)
}
