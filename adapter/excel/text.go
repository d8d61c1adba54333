package excel

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/xmlscan"
)

// A textList holds many texts in one buffer.
type textList struct {
	data []byte
	ends []int32
}

// end makes a text of the bytes added since the last, and returns its number.
func (l *textList) end() uint64 {
	l.ends = append(l.ends, int32(len(l.data)))
	return uint64(len(l.ends) - 1)
}

func (l *textList) add(text []byte) uint64 {
	l.data = append(l.data, text...)
	return l.end()
}

func (l *textList) at(i uint64) []byte {
	if i == 0 {
		return l.data[:l.ends[0]]
	}
	return l.data[l.ends[i-1]:l.ends[i]]
}

func (w *workbook) readStrings(part string) error {
	r, err := w.open(part, maxStrings)
	if err != nil {
		return err
	}
	l := newList(r)
	if _, err = l.enter("sst", "si"); err == nil {
		err = l.each("si", func(s *xmlscan.Scanner) (err error) {
			w.strings.data, err = appendRichText(w.strings.data, s)
			w.strings.end()
			return err
		})
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is tested at the end
	}
	if err := errors.Join(err, r.Close()); err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	return nil
}

// appendRichText reads the element that s has just opened, and joins its runs of text. It leaves
// out the guides to pronunciation that Japanese text has.
func appendRichText(out []byte, s *xmlscan.Scanner) (_ []byte, err error) {
	if text, ok := cutPlain(s, "<t>", "</t>"); ok {
		if out, err = appendCharacters(out, text, xmlscan.Text); err != nil {
			return out, err
		}
	}
	err = eachChild(s, func(name []byte) (err error) {
		switch string(name) {
		case "t":
			out, err = appendContent(out, s)
		case "r":
			err = eachChild(s, func(name []byte) (err error) {
				if string(name) != "t" {
					return skipElement(s)
				}
				out, err = appendContent(out, s)
				return err
			})
		default:
			err = skipElement(s)
		}
		return err
	})
	return out, err
}

// notPlain marks the bytes that may not stand for themselves in a workbook's text.
var notPlain = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c >= utf8.RuneSelf || c == '&' || c == '<' || c == '>' || c == '_'
	}
	return table
}()

func isPlain[T string | []byte](text T) bool {
	for i := range len(text) {
		if notPlain[text[i]] {
			return false
		}
	}
	return true
}

func appendCharacters(out, written []byte, kind xmlscan.Kind) ([]byte, error) {
	if isPlain(written) {
		return append(out, written...), nil
	} else if !utf8.Valid(written) {
		return out, errors.New("the workbook is damaged: a text is not UTF-8")
	}
	start := len(out)
	out, err := xmlscan.AppendText(out, written, kind)
	return out[:start+len(xmlscan.HexUnescape(out[start:]))], err
}
