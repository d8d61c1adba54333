package csvread

import (
	"bytes"
	"errors"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/rowmill/rowmill/internal/classify"
	"github.com/rowmill/rowmill/rows"
)

var errStrayQuote = errors.New("text follows the closing quote; double each quote within a quoted field or, if quotes are plain text in this file, use NoQuotes")

// A span is the bytes of a block's text from one position up to another.
type span struct{ from, to int32 }

// A record is one record of a block, taken apart.
type record struct {
	span          // without the line end
	next   int32  // where the record after it starts
	fields []span // with their quotes
	// fault, unless nil, is errStrayQuote or ErrOpenQuote, found in fields[faulty].
	fault  error
	faulty int
}

func (b *Block) at(s span) []byte { return b.text[s.from:s.to] }

// fieldStarts returns where each field starts, and then the size of the text.
func (b *Block) fieldStarts(a *rows.Arena) []int32 {
	starts := rows.Alloc[int32](a, 1+b.fields)
	starts[0] = 0
	classify.Positions(starts[1:], b.delimiters, 1)
	return starts
}

// records yields the lines that the layout does not pass over.
func (b *Block) records(starts []int32, l *Layout) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for r := range b.split(starts) {
			if !b.passesOver(r, l) && !yield(r) {
				return
			}
		}
	}
}

func (b *Block) passesOver(r *record, l *Layout) bool {
	if len(r.fields) == 1 && isBlank(b.at(r.span)) { // in a table of one column, it spells a null
		return len(l.Columns) != 1 || l.SkipEmpty
	}
	if l.SkipEmpty && b.isEmpty(r) {
		return true
	}
	return r.fault == nil && slices.ContainsFunc(l.SkipPrefixes, func(prefix string) bool {
		text := b.at(r.span)
		return bytes.HasPrefix(text, []byte(prefix)) || text[0] == quote && bytes.HasPrefix(text[1:], []byte(prefix))
	})
}

func isBlank(text []byte) bool { return len(bytes.Trim(text, " \t\r\n")) == 0 }

// isEmpty reports whether a line is nothing but separators, as a spreadsheet saves an empty row.
func (b *Block) isEmpty(r *record) bool {
	return len(r.fields) > 1 && !slices.ContainsFunc(r.fields, func(field span) bool { return field.to > field.from })
}

// split yields every record and blank line, each valid until the next.
func (b *Block) split(starts []int32) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		var r record
		strays := b.strays
		for i, next := range starts[1:] {
			field := span{starts[i], next - 1}
			last := b.text[field.to] != b.dialect.Separator
			if last && field.to > field.from && b.text[field.to-1] == '\r' {
				field.to--
			}
			if r.to = field.to; b.dialect.Padded {
				field = b.trim(field)
			}
			if len(strays) > 0 && strays[0] < next {
				field, strays = b.mend(&r, field, strays[0]), strays[1:]
			}
			if r.fields = append(r.fields, field); !last {
				continue
			}
			r.next = next
			if !yield(&r) {
				return
			}
			r = record{span: span{from: next}, fields: r.fields[:0]}
		}
	}
}

func (b *Block) trim(s span) span {
	for s.from < s.to && b.text[s.from] == ' ' {
		s.from++
	}
	for s.from < s.to && b.text[s.to-1] == ' ' {
		s.to--
	}
	return s
}

// mend deals with a field that goes on after its closing quote. Spaces there are dropped, and
// a field such as `"Big" deal` stands as written. Anything else could be read in several ways.
func (b *Block) mend(r *record, field span, stray int32) span {
	quoted, rest := b.text[field.from:stray], b.text[stray:field.to]
	switch {
	case len(trim(rest)) == 0:
		field.to = stray
	case errors.Is(r.fault, ErrOpenQuote):
	case bytes.ContainsAny(quoted, "\r\n"): // most likely it ran on to the quote that opens a later field
		r.fault, r.faulty = ErrOpenQuote, len(r.fields)
	case rest[len(rest)-1] == quote || bytes.IndexByte(quoted, b.dialect.Separator) >= 0:
		r.fault, r.faulty = errStrayQuote, len(r.fields)
	}
	return field
}

func trim(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t")
}

// unwrap takes the quotes off a field, and leaves those within it doubled.
func (d Dialect) unwrap(field []byte) (content []byte, quoted bool) {
	if n := len(field); n >= 2 && field[0] == quote && field[n-1] == quote && !d.NoQuotes {
		return field[1 : n-1], true
	}
	return field, false
}

// value is like unwrap, but also takes the spaces off a field that has no quotes.
func (d Dialect) value(field []byte) (content []byte, quoted bool) {
	if content, quoted = d.unwrap(field); !quoted {
		content = trim(content)
	}
	return content, quoted
}

// appendUndoubled appends the content of a quoted field.
func appendUndoubled(out, content []byte) []byte {
	type short = [16]byte // moving a fixed size needs no call
	for {
		i := bytes.IndexByte(content, quote)
		if i < 0 {
			return append(out, content...)
		}
		// Quotes come close together, so one mask finds those that follow.
		var masks [1][4]uint64
		near := content[i:min(i+classify.Width, cap(content))]
		classify.Match(masks[:], near, [4]byte{quote, quote, quote, quote})
		from, size := 0, len(out)
		out = slices.Grow(out, len(content)+len(short{}))
		for quotes := masks[0][0] &^ (math.MaxUint64 << (len(content) - i)); quotes != 0; {
			first := quotes & -quotes
			to := i + bits.TrailingZeros64(quotes) + 1
			if to-from <= len(short{}) && from+len(short{}) <= cap(content) {
				*(*short)(out[size : size+len(short{})]) = short(content[from : from+len(short{})])
			} else {
				copy(out[size:cap(out)], content[from:to])
			}
			size, from, quotes = size+to-from, to+1, quotes&^(3*first)
		}
		out, content = out[:size], content[min(from, len(content)):]
	}
}

// An origin finds a block's records again when it is first asked for one.
type origin struct {
	start  Start
	layout *Layout
	text   []byte

	once  sync.Once
	spans []span
	lines []int64
}

func (o *origin) Place(record int) rows.Place {
	o.once.Do(o.index)
	s := o.spans[record]
	return rows.Place{
		Source: o.start.Source, Line: o.lines[record],
		Key: strconv.FormatInt(o.start.Offset+int64(s.from), 10), Raw: string(o.text[s.from:s.to]),
	}
}

func (o *origin) index() {
	b := o.layout.Dialect.Frame(nil, o.text, true)
	line, counted := o.start.Line, int32(0)
	for r := range b.records(b.fieldStarts(nil), o.layout) {
		line, counted = line+CountLines(o.text[counted:r.from]), r.from
		o.spans, o.lines = append(o.spans, r.span), append(o.lines, line)
	}
}
