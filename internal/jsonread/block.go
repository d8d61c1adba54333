package jsonread

import (
	"bytes"
	"errors"
	"strconv"
	"sync"

	"github.com/rowmill/rowmill/rows"
)

// A Block is a part of a file that starts between two records.
type Block struct {
	// Text has [rows.Slack] spare bytes behind it.
	Text    []byte
	EOF     bool // the file ends where Text does
	State   State
	Pointer Pointer

	// Where Text starts.
	Source       string
	Line, Offset int64
}

// frame is [Block.Frame] for as many records as there are.
func (b Block) frame() (whole Block, next State) {
	size, next := len(b.Text), b.State
	switch {
	case b.EOF || b.State == broken:
	case b.State&inLines != 0:
		size = bytes.LastIndexByte(b.Text, '\n') + 1
	default:
		size, next = b.frameValues()
	}
	b.Text = b.Text[:size]
	return b, next
}

func (b Block) frameValues() (size int, next State) {
	defer keepBehind(b.Text)()
	s := scanText(b.Text, false)
	w := b.walker(&s, func(i int, more bool) int {
		if more {
			if n := balanced(s.src[i:s.end]); n > 0 {
				return i + n
			}
		}
		return s.skip(i, 0)
	})
	for {
		if size, next = s.space(size), w.state(); size == s.end {
			return size, next
		}
		switch end := w.step(size); {
		case end == failed && !errors.Is(s.fault.err, errTruncated):
			return s.end, broken
		case end == failed, end == s.end && s.src[end-1]-'0' <= 9: // a number may go on
			return size, next
		default:
			size = end
		}
	}
}

func (b Block) walker(s *scanner, record func(i int, more bool) int) *walker {
	return &walker{s, b.Pointer, record, positionOf(b.State)}
}

// Decode reads a block that Frame returned, and overwrites the byte behind it. The chunks' places
// refer to its text. Bad syntax fails one record where each has a line to itself; elsewhere
// nothing after it can be trusted, so Decode returns the records before it and an error.
func (b Block) Decode(want rows.ColumnSet, chunks *rows.Arena) (Result, error) {
	if b.State == broken {
		return Result{}, nil
	}
	s := scanText(b.Text, b.State&inLines != 0)
	d := newDecoder(s, want, &origin{block: b, scanner: s}, chunks)
	if s.lines {
		d.readLines()
		return d.finish(), nil
	}
	w := b.walker(&d.scanner, func(start int, _ bool) int {
		d.flaw = problem{} // around the records, one alters nothing
		end := d.read(start)
		if end != failed {
			d.settle(end)
		}
		return end
	})
	if w.all(b.EOF) {
		return d.finish(), nil
	}
	at := min(d.fault.at, d.end)
	err := d.describe(bytes.LastIndexByte(b.Text[:at], '\n') + 1)
	err.Place = rows.Place{Source: b.Source, Line: b.Line + countLines(b.Text[:at])}
	d.discard()
	return d.finish(), err
}

func (d *decoder) readLines() {
	for start := d.lineStart(0); start < d.end; {
		end := d.read(start)
		if end != failed && d.src[end] != '\n' {
			if end = d.space(end); end < d.end && d.src[end] != '\n' {
				end = d.expected(end, "the end of the line")
			}
		}
		if d.settle(end); end == failed {
			end = d.lineEnd(d.start)
		}
		start = d.lineStart(end)
	}
}

// lineStart passes over white space and blank lines.
func (s *scanner) lineStart(i int) int {
	for i = s.space(i); s.src[i] == '\n'; {
		i = s.space(i + 1)
	}
	return i
}

func (s *scanner) lineEnd(i int) int {
	if n := bytes.IndexByte(s.src[i:s.end], '\n'); n >= 0 {
		return i + n
	}
	return s.end
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte("\n"))) }

// An origin finds the records of a block when it is first asked for one.
type origin struct {
	block   Block
	scanner scanner
	once    sync.Once
	records []extent
}

type extent struct {
	from, to int
	line     int64
}

func (o *origin) Place(record int) rows.Place {
	o.once.Do(o.find)
	r := o.records[record]
	return rows.Place{
		Source: o.block.Source,
		Line:   r.line,
		Key:    strconv.FormatInt(o.block.Offset+int64(r.from), 10),
		Raw:    string(bytes.TrimRight(o.block.Text[r.from:r.to], "\r")),
	}
}

func (o *origin) find() {
	s, last := &o.scanner, extent{line: o.block.Line}
	add := func(from, to int) int {
		if to != failed {
			last = extent{from, to, last.line + countLines(s.src[last.from:from])}
			o.records = append(o.records, last)
		}
		return to
	}
	if !s.lines {
		o.block.walker(s, func(i int, _ bool) int { return add(i, s.skip(i, 0)) }).all(false)
		return
	}
	for i := s.lineStart(0); i < s.end; {
		i = s.lineStart(add(i, s.lineEnd(i)))
	}
}
