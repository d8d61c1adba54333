package xml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

const (
	blockSize = 256 << 10
	maxDepth  = 200
)

var errTooDeep = fmt.Errorf("the elements nest more than %d deep, which is the limit", maxDepth)

// A document cuts one file into runs of its rows' elements.
type document struct {
	*source
	io.Closer
	name   string
	wanted rows.ColumnSet
	idle   sync.Pool

	filescan.Stream
	offset, line int64 // of what is carried
	open         []ancestor
	failure      error // that follows the pieces

	hasRoot, hasRows bool
	rowName          string   // of the first row
	mixed            bool     // a row had another
	others           []string // some paths below the root that did not match
}

// An ancestor is an open element outside the rows.
type ancestor struct {
	written, name string
	scope         scope
}

// A run is some text, and the rows' elements in it.
type run struct {
	source       string
	data         []byte
	offset, line int64
	elements     []element

	mu               sync.Mutex
	counted, skipped int64 // the line ends in the first bytes, as of the last place that was asked for
}

type element struct {
	from, to int
	scope    scope
}

func (r *run) at(position int) rows.Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	if int64(position) < r.counted {
		r.counted, r.skipped = 0, 0
	}
	r.counted, r.skipped = int64(position), r.skipped+csvread.CountLines(r.data[r.counted:position])
	return rows.Place{Source: r.source, Line: r.line + r.skipped}
}

func (r *run) Place(record int) rows.Place {
	e := r.elements[record]
	p := r.at(e.from)
	p.Key, p.Raw = fmt.Sprint(r.offset+int64(e.from)), string(r.data[e.from:e.to])
	return p
}

func (d *document) Next(memory extractor.Memory) (filescan.Piece, error) {
	arena := memory.Chunks
	for size := min(blockSize, d.options.maxRecord); d.failure == nil; {
		data, err := d.Fill(arena, size)
		if err != nil {
			return filescan.Piece{}, fmt.Errorf("%s: %w", d.name, err)
		}
		r := &run{source: d.name, data: data, offset: d.offset, line: d.line}
		used, err := d.cut(r)
		switch last := d.EOF && len(r.data) < size; {
		case err != nil:
		case last:
			err = d.checkEnd(r.data[used:])
		case used > 0:
			size = min(blockSize, d.options.maxRecord)
		case size == d.options.maxRecord:
			err = fmt.Errorf("what starts here is longer than the limit of %d bytes; if it is closed and the Elements path is right, raise MaxRecordSize", size)
		default:
			size = min(2*size, d.options.maxRecord)
		}
		if d.failure = err; err != nil && err != io.EOF { //nolint:errorlint // as checkEnd has it
			d.failure = &rows.ValueError{Place: r.at(used), Err: err}
		}
		d.Carry = append(d.Carry[:0], r.data[used:]...)
		d.offset, d.line = d.offset+int64(used), d.line+csvread.CountLines(r.data[:used])
		if len(r.elements) > 0 {
			return filescan.Piece{Start: r.offset, Decode: func() (extractor.Decoded, error) { return d.decode(r, memory) }}, nil
		}
		arena = nil // which would keep all that is passed over
	}
	return filescan.Piece{}, d.failure
}

// cut finds the whole rows in a run, and returns how far it came.
func (d *document) cut(r *run) (used int, err error) {
	s := xmlscan.Scanner{Data: r.data}
	for {
		kind := s.Next()
		switch from := s.From; kind {
		case xmlscan.None:
			return from, s.Err
		case xmlscan.Text, xmlscan.CDATA:
			if len(d.open) == 0 && !xmlscan.IsSpace(s.Body) {
				return from, outsideRoot(s.Body)
			}
		case xmlscan.End:
			if len(d.open) == 0 || d.open[len(d.open)-1].written != string(s.Name) {
				return from, d.mismatch(s.Name)
			}
			d.open = d.open[:len(d.open)-1]
		case xmlscan.Start:
			var outer scope
			if len(d.open) > 0 {
				outer = d.open[len(d.open)-1].scope
			} else if d.hasRoot {
				return from, errors.New("a second root element starts here, and a document has one")
			}
			inner := outer.within(s.Body)
			switch name := inner.rename(s.Name, d.options.namespaces); {
			case !d.matches(name):
				err = d.enter(ancestor{string(s.Name), string(name), inner}, s.Empty)
			case s.Skip():
				r.elements = append(r.elements, element{from, s.At, outer})
				d.foundRow(name)
			case s.Err != nil:
				return s.At, s.Err
			default:
				return from, nil
			}
			if d.hasRoot = true; err != nil {
				return from, err
			}
		}
	}
}

// foundRow tells of rows whose elements differ in name, since a row does not keep that.
func (d *document) foundRow(name []byte) {
	if !d.hasRows {
		d.hasRows, d.rowName = true, string(name)
	} else if !d.mixed && d.rowName != string(name) {
		d.mixed = true
		d.met.Add(d.name, fmt.Sprintf("both <%s> and <%s> are read as rows; to choose, use Elements", d.rowName, name))
	}
}

func outsideRoot(text []byte) error {
	return fmt.Errorf("this is not XML, or not only XML: %.20q lies outside the root element", bytes.TrimSpace(text))
}

func (d *document) mismatch(name []byte) error {
	if len(d.open) == 0 {
		return fmt.Errorf("</%s> closes nothing", name)
	}
	return mismatch(d.open[len(d.open)-1].written, name)
}

func mismatch(open string, closing []byte) error {
	return fmt.Errorf("<%s> is closed by </%s>", open, closing)
}

func (d *document) matches(name []byte) bool {
	above := len(d.steps) - 1
	if len(d.open) < above || d.anchored && len(d.open) != above || !fits(d.steps[above], string(name)) {
		return false
	}
	return slices.EqualFunc(d.steps[:above], d.open[len(d.open)-above:], func(step string, a ancestor) bool { return fits(step, a.name) })
}

func fits(step, name string) bool {
	return step == "*" || step == name || step == name[strings.IndexByte(name, ':')+1:]
}

func (d *document) enter(a ancestor, empty bool) error {
	const mostOthers = 8
	if d.open = append(d.open, a); len(d.open) > maxDepth {
		return errTooDeep
	}
	if !d.hasRows && len(d.open) > 1 && len(d.others) < mostOthers {
		var path string
		for _, a := range d.open {
			path += "/" + a.name
		}
		if !slices.Contains(d.others, path) {
			d.others = append(d.others, path)
		}
	}
	if empty {
		d.open = d.open[:len(d.open)-1]
	}
	return nil
}

// checkEnd takes what is left of the file, and returns io.EOF if the document is whole.
func (d *document) checkEnd(rest []byte) error {
	switch rest = bytes.TrimSpace(rest); {
	case len(rest) > 0 && rest[0] == '<':
		return fmt.Errorf("%.40q is never closed; the file may be cut short", rest)
	case len(d.open) > 0:
		return fmt.Errorf("<%s> is never closed; the file may be cut short", d.open[len(d.open)-1].written)
	case len(rest) > 0:
		return outsideRoot(rest)
	case !d.hasRoot:
		return errors.New("this is not XML: it has no element")
	case !d.hasRows && len(d.others) > 0 && !d.options.allowEmpty:
		return fmt.Errorf("no element matches %q, and there are %q; change the Elements path, or use AllowEmpty", d.options.path, d.others)
	}
	return io.EOF
}
