// Package xmlscan takes XML in UTF-8 apart without copying it, and escapes text for it.
//
// It knows the five predefined entities and no others, so it expands nothing and fetches nothing.
// Whether the tags match is for its caller to check.
package xmlscan

import (
	"bytes"
	"errors"
)

// A Kind is what a token is.
type Kind uint8

// The kinds of token.
const (
	// None means that there is no whole token left; see [Scanner.Err].
	None Kind = iota
	Start
	End
	// Text runs up to a tag, and is as written; see [AppendText].
	Text
	CDATA
	// Other is a comment, a processing instruction or a document type.
	Other
)

// A Scanner reads the tokens of Data. A token that the end of Data cuts short is left unread.
type Scanner struct {
	Data []byte
	// From is where the last token starts, and At where the next does.
	From, At int
	// Name is a tag's. Body is a start tag's attributes, or the characters of text or CDATA.
	Name, Body []byte
	// Empty says that a start tag is its own end.
	Empty bool
	// Err, if not nil, is why the token at At is malformed.
	Err error
}

// Classes of byte.
const (
	space = 1 << iota
	nameStart
	namePart
	tagMark // ends a run of plain bytes within a tag
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			table[c] = space
		case c == '_' || c == ':' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z':
			table[c] = nameStart | namePart
		case c == '-' || c == '.' || '0' <= c && c <= '9':
			table[c] = namePart
		case c == '<' || c == '>' || c == '"' || c == '\'':
			table[c] = tagMark
		}
	}
	return table
}()

func skip(data []byte, at int, class uint8) int {
	for at < len(data) && classes[data[at]]&class != 0 {
		at++
	}
	return at
}

// IsSpace reports whether text is nothing but white space.
func IsSpace(text []byte) bool { return skip(text, 0, space) == len(text) }

// Local returns a name without its prefix.
func Local(name []byte) []byte {
	for i, c := range name {
		if c == ':' {
			return name[i+1:]
		}
	}
	return name
}

var errTag = errors.New("a tag is malformed; a < in text must be written as &lt;")

// Next reads a token.
func (s *Scanner) Next() Kind {
	data, at := s.Data, s.At
	if s.From = at; at+1 >= len(data) {
		return None
	}
	if data[at] != '<' {
		size := bytes.IndexByte(data[at:], '<')
		if size < 0 {
			return None
		}
		s.Body, s.At = data[at:at+size], at+size
		return Text
	}
	switch c := data[at+1]; {
	case classes[c]&nameStart != 0:
		return s.startTag()
	case c == '/':
		end := skip(data, at+2, namePart)
		if s.Name, end = data[at+2:end], skip(data, end, space); end == len(data) {
			return None
		} else if data[end] == '>' {
			s.At = end + 1
			return End
		}
	case c == '?':
		return s.through(2, "?>", Other)
	case c == '!':
		return s.declaration()
	}
	s.Err = errTag
	return None
}

func (s *Scanner) startTag() Kind {
	data := s.Data
	body := skip(data, s.At+2, namePart)
	var quote byte
	for at := body; at < len(data); at++ {
		c := data[at]
		switch {
		case classes[c] != tagMark:
		case c == '<':
			s.Err = errTag
			return None
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c != '>':
			quote = c
		default:
			s.Name, s.Body, s.At = data[s.At+1:body], data[body:at], at+1
			if s.Empty = data[at-1] == '/'; s.Empty {
				s.Body = s.Body[:len(s.Body)-1]
			}
			return Start
		}
	}
	return None
}

// through reads a token that has an opening of some bytes, and ends with closing.
func (s *Scanner) through(opening int, closing string, kind Kind) Kind {
	rest := s.Data[s.At+opening:]
	size := bytes.Index(rest, []byte(closing))
	if size < 0 {
		return None
	}
	s.Body, s.At = rest[:size], s.At+opening+size+len(closing)
	return kind
}

func (s *Scanner) declaration() Kind {
	const comment, cdata, doctype = "<!--", "<![CDATA[", "<!DOCTYPE"
	switch rest := s.Data[s.At:]; {
	case bytes.HasPrefix(rest, []byte(comment)):
		return s.through(len(comment), "-->", Other)
	case bytes.HasPrefix(rest, []byte(cdata)):
		return s.through(len(cdata), "]]>", CDATA)
	case bytes.HasPrefix(rest, []byte(doctype)):
		return s.doctype()
	case len(rest) >= len(cdata):
		s.Err = errTag
	}
	return None
}

// doctype passes over a document type, and the declarations within it.
func (s *Scanner) doctype() Kind {
	inner := Scanner{Data: s.Data, At: s.At + 1}
	for open := 1; inner.At < len(s.Data); {
		kind := Other
		switch rest := s.Data[inner.At:]; {
		case rest[0] == '"' || rest[0] == '\'':
			kind = inner.through(1, string(rest[:1]), Other)
		case bytes.HasPrefix(rest, []byte("<!--")):
			kind = inner.through(4, "-->", Other)
		case bytes.HasPrefix(rest, []byte("<?")):
			kind = inner.through(2, "?>", Other)
		case rest[0] == '<':
			open, inner.At = open+1, inner.At+1
		case rest[0] == '>':
			open, inner.At = open-1, inner.At+1
		default:
			inner.At++
		}
		if kind == None {
			break
		} else if open == 0 {
			s.At = inner.At
			return Other
		}
	}
	return None
}

// ErrAttribute is the cause where a start tag holds something that is not an attribute.
var ErrAttribute = errors.New(`an attribute is malformed; it must be written as name="value"`)

// Attribute cuts the first attribute off a start tag's body. Its value is as written.
// If there is none, name is nil, and rest is empty unless the body is malformed.
func Attribute(body []byte) (name, value, rest []byte) {
	from := skip(body, 0, space)
	if from == len(body) {
		return nil, nil, nil
	}
	to := skip(body, from, namePart)
	equals := skip(body, to, space)
	open := skip(body, equals+1, space)
	if from == 0 || classes[body[from]]&nameStart == 0 || open >= len(body) || body[equals] != '=' || body[open] != '"' && body[open] != '\'' {
		return nil, nil, body
	}
	for end := open + 1; end < len(body); end++ {
		if body[end] == body[open] {
			return body[from:to], body[open+1 : end], body[end+1:]
		}
	}
	return nil, nil, body
}

// Find returns the value, as written, of the attribute with a local name, or nil.
func Find(body []byte, local string) []byte {
	for name, value, rest := Attribute(body); name != nil; name, value, rest = Attribute(rest) {
		if string(Local(name)) == local {
			return value
		}
	}
	return nil
}

// Skip reads to the end of the element that has just been opened, and reports whether Data holds it.
func (s *Scanner) Skip() bool {
	for open := 1; !s.Empty; {
		switch s.Next() {
		case None:
			return false
		case Start:
			if !s.Empty {
				open++
			}
			s.Empty = false
		case End:
			if open--; open == 0 {
				return true
			}
		}
	}
	return true
}
