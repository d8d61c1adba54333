package loader

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const (
	headSize      = 1 << 20 // of a file, in which its header or its first value must start
	byteOrderMark = "\ufeff"
	jsonSpace     = " \t\r\n"
)

// A headed is a text whose start can be looked at before it is read.
type headed struct {
	*bufio.Reader
	head []byte // after any byte-order mark; it lasts until the first read
	mark int    // the mark's size
}

func peek(r io.Reader) (headed, error) {
	h := headed{Reader: bufio.NewReaderSize(r, headSize)}
	start, err := h.Peek(headSize)
	h.head = bytes.TrimPrefix(start, []byte(byteOrderMark))
	if h.mark = len(start) - len(h.head); err == io.EOF { //nolint:errorlint // as io.Reader has it
		err = nil
	}
	return h, err
}

// extender leaves to extend the case where both texts have something in them.
func extender(blank string, extend func(w io.Writer, old, added headed) error) storage.Extend {
	return func(w io.Writer, oldText, addedText io.Reader) error {
		old, oldErr := peek(oldText)
		added, err := peek(addedText)
		switch err = errors.Join(oldErr, err); {
		case err != nil:
		case len(added.head) == 0:
			_, err = io.Copy(w, old)
		case old.Buffered() < headSize && len(bytes.TrimLeft(old.head, blank)) == 0:
			_, err = io.Copy(w, added)
		default:
			err = extend(w, old, added)
		}
		return err
	}
}

// An endWatcher passes text on, but for the bytes of a set at its end.
type endWatcher struct {
	out  io.Writer
	set  string
	held []byte
	last byte // that was passed on
}

func (e *endWatcher) Write(p []byte) (int, error) {
	body := bytes.TrimRight(p, e.set)
	if len(body) > 0 {
		if err := writeString(e.out, string(e.held)); err != nil {
			return 0, err
		}
		if _, err := e.out.Write(body); err != nil {
			return 0, err
		}
		e.held, e.last = e.held[:0], body[len(body)-1]
	}
	e.held = append(e.held, p[len(body):]...)
	return len(p), nil
}

// copyLines copies a text, and ends its last line if that is open.
func copyLines(w io.Writer, r io.Reader, lineEnd string) error {
	end := endWatcher{out: w}
	if _, err := io.Copy(&end, r); err != nil || end.last == '\n' {
		return err
	}
	return writeString(w, lineEnd)
}

func (s jsonSyntax) extender(rows.Schema) storage.Extend {
	return extender(jsonSpace, func(w io.Writer, old, added headed) (err error) {
		switch start := bytes.TrimLeft(old.head, jsonSpace); {
		case s == jsonLines && bytes.HasPrefix(start, []byte("{")):
			err = copyLines(w, old, s.after)
		case s == jsonLines:
			err = errors.New("the file does not start with an object; for an array, use loader.JSON")
		case bytes.HasPrefix(start, []byte("[")):
			err = s.copyOpenArray(w, old, added)
		default:
			err = errors.New("the file does not start with an array; for an object on each line, use loader.NDJSON")
		}
		if err == nil {
			_, err = io.Copy(w, added)
		}
		return err
	})
}

// copyOpenArray copies old without its closing bracket, and reads added past its opening one.
func (s jsonSyntax) copyOpenArray(w io.Writer, old, added headed) error {
	end := endWatcher{out: w, set: jsonSpace + "]"}
	if _, err := io.Copy(&end, old); err != nil {
		return err
	}
	inside, closed := bytes.CutSuffix(bytes.TrimRight(end.held, jsonSpace), []byte("]"))
	if !closed {
		return errors.New("the file's array is not closed")
	}
	rest := string(bytes.TrimRight(inside, jsonSpace))
	if hasItems := end.last != '[' || rest != ""; hasItems && string(added.head) != s.file.head+s.file.tail {
		rest += s.file.joint
	}
	_, err := added.Discard(len(s.file.head))
	return errors.Join(err, writeString(w, rest))
}

func (s csvSyntax) extender(schema rows.Schema) storage.Extend {
	return extender("", func(w io.Writer, old, added headed) error {
		have, oldHeader := s.firstRecord(old.head)
		names, header := s.firstRecord(added.head)
		places, err := s.places(have, names, schema.IsOpen())
		if err != nil {
			return err
		}
		if bytes.HasSuffix(oldHeader, []byte("\n")) && bytes.HasSuffix(oldHeader, []byte("\r\n")) != s.crlf {
			return errors.New("the file's lines end otherwise than the new ones would; add or drop the option CRLF")
		}
		if s.noHeader {
			header = nil
		}
		if _, err := added.Discard(added.mark + len(header)); err != nil {
			return err
		}
		if err := copyLines(w, old, s.format().LineEnd); err != nil {
			return err
		}
		return copyRearranged(w, s, places, len(have), func(w io.Writer) error {
			_, err := io.Copy(w, added)
			return err
		})
	})
}

// firstRecord returns the fields of the first line that is not empty, and the text up to their end.
func (s csvSyntax) firstRecord(head []byte) (fields []string, text []byte) {
	r := csv.NewReader(bytes.NewReader(head))
	r.Comma, r.LazyQuotes = s.separator, true
	fields, err := r.Read()
	if err != nil {
		fields = []string{""} // only nulls of one column make such a text
	}
	return fields, head[:r.InputOffset()]
}

// places returns where each of the new columns is among the file's. Only documents may lack some.
func (s csvSyntax) places(have, names []string, open bool) ([]int, error) {
	if s.noHeader && len(have) != len(names) {
		return nil, fmt.Errorf("the file has %d columns, and the rows have %d", len(have), len(names))
	}
	places := make([]int, len(names))
	for i, name := range names {
		if places[i] = i; !s.noHeader {
			places[i] = slices.Index(have, name)
		}
	}
	if slices.Contains(places, -1) || !open && len(have) != len(names) {
		return nil, fmt.Errorf("the file's header is %q, and the rows have the columns %q", have, names)
	}
	return places, nil
}
