package elastic

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// A reader walks JSON and hands out parts of it, neither copied nor changed.
type reader struct {
	*jsontext.Decoder
	data []byte
}

// newReader leaves repeated keys and bad UTF-8 to fail the one document that has them.
func newReader(data []byte) reader {
	return reader{jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), data}
}

// raw returns the next value as it is written.
func (r reader) raw() ([]byte, error) {
	value, err := r.ReadValue()
	end := int(r.InputOffset())
	return r.data[end-len(value) : end : end], err
}

// decode reads the next value into v.
func (r reader) decode(v any) error {
	value, err := r.raw()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, v)
}

// members calls read with each name, quotes included, of an object. It must consume the value.
func (r reader) members(read func(name []byte) error) error {
	return r.each('{', '}', func() error {
		name, err := r.raw()
		if err != nil {
			return err
		}
		return read(name)
	})
}

// items calls read, which must consume it, for each item of an array.
func (r reader) items(read func() error) error { return r.each('[', ']', read) }

func (r reader) each(open, end jsontext.Kind, read func() error) error {
	token, err := r.ReadToken()
	if err == nil && token.Kind() != open {
		return fmt.Errorf("found %v in place of %v", token.Kind(), open)
	}
	for err == nil && r.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	return err
}

// encode returns v as JSON. It panics unless v is a value that JSON can hold, made of valid parts.
func encode(v any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// appendQuoted appends s, which is valid UTF-8, as a JSON string.
func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// unquote returns the content of a JSON string, or nothing if the value is not one.
func unquote(value []byte) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}
