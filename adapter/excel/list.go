package excel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

const (
	blockSize = 512 << 10
	maxItem   = 64 << 20 // bytes of XML in one row or text
)

var errMalformed = errors.New("the workbook is damaged: its XML is malformed")

// A list reads the items of a long element, such as the rows of a sheet, in blocks of whole items.
type list struct {
	filescan.Stream
	// opening starts each item, and closing follows the last. Both are nil outside a list.
	opening, closing []byte
}

func newList(r io.Reader) list { return list{Stream: filescan.Stream{In: r}} }

func (l *list) fill(a *rows.Arena, size int) ([]byte, error) {
	if size > maxItem {
		return nil, fmt.Errorf("one row or text takes more than the limit of %d MiB", maxItem>>20)
	}
	data, err := l.Fill(a, size)
	return data, errs.NotEnd(err)
}

// enter reads on to the element of a name, and reports whether there is one. If not, it has read everything.
func (l *list) enter(name, item string) (_ bool, err error) {
	for {
		s := xmlscan.Scanner{Data: l.Carry}
		for kind := s.Next(); kind != xmlscan.None; kind = s.Next() {
			if local := xmlscan.Local(s.Name); kind == xmlscan.Start && string(local) == name {
				if l.Carry = l.Carry[s.At:]; !s.Empty {
					l.opening, l.closing = fmt.Appendf(nil, "<%s%s", s.Name[:len(s.Name)-len(local)], item), fmt.Appendf(nil, "</%s", s.Name)
				}
				return true, nil
			}
		}
		if l.Carry = l.Carry[s.At:]; s.Err != nil {
			return false, errMalformed
		} else if l.EOF {
			return false, nil
		}
		if l.Carry, err = l.fill(nil, 2*len(l.Carry)+16<<10); err != nil {
			return false, err
		}
	}
}

// next returns whole items of about size bytes, or io.EOF after the last.
func (l *list) next(a *rows.Arena, size int) ([]byte, error) {
	for ; l.closing != nil; size *= 2 {
		data, err := l.fill(a, size)
		if err != nil {
			return nil, err
		}
		cut := l.lastItem(data[:min(size, len(data))])
		if end := bytes.Index(data[cut:min(size, len(data))], l.closing); end >= 0 {
			cut, l.opening, l.closing = cut+end, nil, nil
		} else if l.EOF && len(data) < size {
			return nil, errMalformed
		}
		if l.Carry = append(l.Carry[:0], data[cut:]...); cut > 0 {
			return data[:cut], nil
		}
	}
	return nil, io.EOF
}

// lastItem returns where the last item starts, or 0.
func (l *list) lastItem(data []byte) int {
	for end := len(data) - 1; end > 0; {
		at := bytes.LastIndex(data[:end], l.opening)
		if at < 0 || isTagEnd(data[at+len(l.opening)]) {
			return max(at, 0)
		}
		end = at
	}
	return 0
}

func isTagEnd(c byte) bool { return c <= ' ' || c == '>' || c == '/' }

// each shows every start tag of a name among the items.
func (l *list) each(name string, visit func(*xmlscan.Scanner) error) error {
	var arena rows.Arena
	for {
		arena.Reset()
		data, err := l.next(&arena, blockSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		s := xmlscan.Scanner{Data: data}
		for kind := s.Next(); kind != xmlscan.None && err == nil; kind = s.Next() {
			if kind == xmlscan.Start && string(xmlscan.Local(s.Name)) == name {
				err = visit(&s)
			}
		}
		if err = cmp.Or(err, checkEnd(&s)); err != nil {
			return err
		}
	}
}
