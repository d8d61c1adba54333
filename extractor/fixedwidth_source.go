package extractor

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

type fixedField struct {
	name  string
	width int
	gap   bool
}

// A fixedLayout recodes fixed-width lines as delimited ones, which a CSV source then types and decodes.
type fixedLayout struct {
	fields       []fixedField
	names        []string
	least, total int // characters: up to the last column, and in all
	ragged       bool
}

var fixedDialect = csvread.Dialect{Separator: '\t'}

func newFixedLayout(fields []fixedField, ragged bool) (*fixedLayout, error) {
	l := &fixedLayout{fields: fields, ragged: ragged}
	for _, f := range fields {
		switch {
		case f.width < 1 || f.width > maxCSVRecord:
			return nil, fmt.Errorf("a width is %d, and must be from 1 to %d", f.width, maxCSVRecord)
		case !f.gap && slices.Contains(l.names, f.name):
			return nil, fmt.Errorf("there are two columns named %q", f.name)
		case !f.gap:
			l.names, l.least = append(l.names, f.name), l.total
		}
		l.total += f.width
	}
	if l.names == nil {
		return nil, errors.New("there are no columns; add each with Column")
	}
	return l, nil
}

// detect finds where a file's first record is.
func (l *fixedLayout) detect(start csvread.Head, o *csvread.Options) (*csvread.Header, error) {
	head, eof := start.Text, start.EOF
	skip, whole := 0, wholeLines(head, eof)
	if o.Skip != nil {
		skip = *o.Skip
	}
	offset := whole.size
	if found := splitLines(block{data: head[:whole.size]}, whole.lines, 0, nil).found; skip < len(found) {
		offset = int(found[skip].from)
	} else if !eof {
		return nil, csvread.ErrShort
	}
	h := csvread.Given(l.names, fixedDialect, int64(offset), int64(skip)+1)
	h.NullWords = o.NullWords
	return h, nil
}

// records leaves out blank lines, other than those that are long enough to be a row of nulls.
func (l *fixedLayout) records(b block, count int64, a *rows.Arena) *lines {
	return splitLines(b, count, max(l.least, 1), a)
}

// check says why a line does not fit, or returns nil.
func (l *fixedLayout) check(text []byte) error {
	if n := utf8.RuneCount(bytes.TrimRight(text, " ")); n > l.total {
		return fmt.Errorf("the line has %d characters, and the columns take %d; to pass over the rest, add a Gap", n, l.total)
	} else if n = utf8.RuneCount(text); n < l.least && !l.ragged {
		return fmt.Errorf("the line has %d characters, and its last column starts after %d; to read missing columns as null, use Ragged", n, l.least)
	}
	return nil
}

// recode gives a line that does not fit too many fields, so that its record fails.
func (l *fixedLayout) recode(found *lines, a *rows.Arena) *csvread.Block {
	out := rows.Alloc[byte](a, len(found.data)+len(found.found)*(len(l.names)+1))[:0]
	ascii, tabs := utf8check.ASCII(found.data), bytes.IndexByte(found.data, '\t') >= 0
	for i := range found.found {
		text := found.at(i)
		count, oneEach := len(text), ascii || utf8check.ASCII(text)
		if !oneEach {
			count = utf8.RuneCount(text)
		}
		misfit := (count > l.total || count < l.least) && l.check(text) != nil
		for _, f := range l.fields {
			size := min(f.width, len(text))
			if !oneEach {
				size = sizeOfFirst(text, f.width)
			}
			if !f.gap {
				out = append(appendField(out, text[:size], tabs), '\t')
			}
			text = text[size:]
		}
		if misfit {
			out = append(out, "x\t"...)
		}
		out[len(out)-1] = '\n'
	}
	return fixedDialect.Frame(a, slices.Grow(out, rows.Slack), true)
}

// sizeOfFirst returns the bytes in the first n characters.
func sizeOfFirst(text []byte, n int) (size int) {
	for ; n > 0 && size < len(text); n-- {
		_, step := utf8.DecodeRune(text[size:])
		size += step
	}
	return size
}

func appendField(out, field []byte, mayHaveTabs bool) []byte {
	for len(field) >= 8 && string(field[len(field)-8:]) == "        " {
		field = field[:len(field)-8]
	}
	for len(field) > 0 && field[len(field)-1] == ' ' {
		field = field[:len(field)-1]
	}
	for len(field) > 0 && field[0] == ' ' {
		field = field[1:]
	}
	// Only at the start of a field does a quote mean anything.
	if len(field) > 0 && field[0] == '"' || mayHaveTabs && bytes.IndexByte(field, '\t') >= 0 {
		return append(append(append(out, '"'), bytes.ReplaceAll(field, []byte(`"`), []byte(`""`))...), '"')
	}
	return append(out, field...)
}

// sample recodes the whole lines of some text.
func (l *fixedLayout) sample(text []byte, eof bool) *csvread.Block {
	whole := wholeLines(text, eof)
	return l.recode(l.records(block{data: text[:whole.size]}, whole.lines, nil), nil)
}

type fixedFramer struct{ *csvFramer }

func (f fixedFramer) frame(b block, _ rows.ColumnSet, memory Memory) (frame, error) {
	framed, limit := wholeLines(b.data, b.eof), math.MaxInt
	if b.data = b.data[:framed.size]; framed.size == 0 {
		return framed, nil
	}
	if f.limit > 0 {
		limit = int(min(f.limit-f.records, math.MaxInt32))
		framed.records = int64(len(f.source.fixed.records(b, framed.lines, memory.Scratch).found))
		f.records += framed.records
	}
	framed.decode = func() (Decoded, error) {
		layout, found := f.source.fixed, f.source.fixed.records(b, framed.lines, memory.Chunks)
		recoded := layout.recode(found, memory.Scratch)
		d, err := f.decode(csvBlock{Block: recoded, Memory: memory, file: b.File, limit: limit})
		return layout.relocate(d, err, found)
	}
	return framed, nil
}

// relocate gives the records the places of their lines. The recoded text has record i on its line i.
func (l *fixedLayout) relocate(d Decoded, err error, found *lines) (Decoded, error) {
	for i, chunk := range d.Chunks {
		records := rows.Alloc[int32](chunk.Arena(), chunk.Len())
		for row := range records {
			records[row] = int32(chunk.Record(row))
		}
		d.Chunks[i] = chunk.WithRecords(found, records)
	}
	for _, f := range d.Failures {
		if misfit := l.check(found.at(f.Record)); misfit != nil {
			*f.Err = rows.ValueError{Text: string(found.at(f.Record)), Err: misfit}
		}
		f.Err.Place = found.Place(f.Record)
	}
	if located, ok := errors.AsType[*rows.ValueError](err); ok {
		located.Place = found.Place(int(located.Line))
	}
	return d, err
}
