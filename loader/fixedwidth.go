package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// A FixedWidthLoader writes lines in which each column takes a set number of characters.
//
// Numbers stand at the right of their fields, and all else at the left. A null is blank, and so is
// the empty string. A value fails its row if it is too long, has a line break, or has a space at
// either end, which could not be told from the padding.
type FixedWidthLoader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	FileOptions[FixedWidthLoader, fixedSyntax]
}

// FixedWidth writes a file that appears whole or not at all. Give it every column of the rows,
// from left to right, with [FixedWidthLoader.Column]. A path that ends in .gz or .zst is compressed.
func FixedWidth(path string) FixedWidthLoader { return newFixedWidth(FilesAt(path)) }

// FixedWidthTo writes fixed-width lines to w as they come. It neither flushes nor closes w.
func FixedWidthTo(w io.Writer) FixedWidthLoader { return newFixedWidth(FilesTo(w)) }

func newFixedWidth(files Files) (l FixedWidthLoader) {
	l.Files, l.Format = files, fixedSyntax{}
	return l
}

// Column adds a column that is width characters wide.
func (l FixedWidthLoader) Column(name string, width int) FixedWidthLoader {
	l.Format.fields = append(slices.Clip(l.Format.fields), fixedField{name: name, width: width})
	return l
}

// Gap adds width spaces.
func (l FixedWidthLoader) Gap(width int) FixedWidthLoader {
	l.Format.fields = append(slices.Clip(l.Format.fields), fixedField{width: width, gap: true})
	return l
}

// CRLF ends lines with a carriage return and a line feed.
func (l FixedWidthLoader) CRLF() FixedWidthLoader {
	l.Format.crlf = true
	return l
}

func (l FixedWidthLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	const widest = 1 << 20
	if len(l.Format.fields) == 0 {
		return nil, errors.New("there are no columns; add each with Column")
	}
	for _, f := range l.Format.fields {
		if f.width < 1 || f.width > widest {
			return nil, fmt.Errorf("a width is %d, and must be from 1 to %d", f.width, widest)
		} else if !f.gap && slices.Contains(l.Files.partitionBy, f.name) {
			return nil, fmt.Errorf("column %q goes into the folders' names, so it cannot have a field as well", f.name)
		} else if _, err := setup.Schema.Type(f.name); err != nil && !f.gap {
			return nil, err
		}
	}
	for _, name := range setup.Schema.Names() {
		if !setup.Schema.IsOpen() && !l.Format.has(name) && !slices.Contains(l.Files.partitionBy, name) {
			return nil, &rows.ValueError{Column: name, Err: errNoField}
		}
	}
	return l.Files.prepareText(ctx, l.Format, setup)
}

func (l FixedWidthLoader) String() string { return l.Files.describe("FixedWidth") }

var errNoField = errors.New("it has no field; give it one with Column, or leave it out with Drop")

type fixedField struct {
	name  string
	width int
	gap   bool
}

type fixedSyntax struct {
	plainLines
	fields []fixedField
}

func (s fixedSyntax) String() string {
	return fmt.Sprintf("fixed-width (%v, CRLF %t)", s.fields, s.crlf)
}

func (s fixedSyntax) has(name string) bool {
	return slices.ContainsFunc(s.fields, func(f fixedField) bool { return !f.gap && f.name == name })
}

// A fixedColumn is a chunk's values for one field.
type fixedColumn struct {
	fixedField
	values, text rows.Column
	plain        bool // the text is ASCII with no line break
}

func (s fixedSyntax) encode(chunk rows.Rows, _ rows.Schema, scratch *rows.Arena, fail rows.Fail) (out []byte, written int) {
	columns, width := make([]fixedColumn, len(s.fields)), 0
	for k, f := range s.fields {
		c := &columns[k]
		if c.fixedField, c.values = f, (rows.Column{Len: chunk.Len()}); !f.gap {
			c.values = chunk.ColumnOrNull(f.name)
		}
		c.text, width = format.Text(scratch, &c.values), width+f.width
		all := c.text.Data[c.text.Offsets[0]:c.text.Offsets[c.text.Len]]
		c.plain = utf8check.ASCII(all) && bytes.IndexByte(all, '\n') < 0 && bytes.IndexByte(all, '\r') < 0
	}
	names, shapes := chunk.Schema().Names(), chunk.Shapes()
	unplaced := make([]int, len(shapes.Lists))
	for i, keys := range shapes.Lists {
		unplaced[i] = slices.IndexFunc(keys, func(k int32) bool { return !s.has(names[k]) })
	}
	blank := bytes.Repeat([]byte(" "), width)
	out = rows.Alloc[byte](scratch, chunk.Len()*(width+len(s.lineEnd()))+chunk.Size()/8)[:0]
	for row := range chunk.Len() {
		var err error
		if shape := shapes.At(row); unplaced[shape] >= 0 {
			err = &rows.ValueError{Column: names[shapes.Lists[shape][unplaced[shape]]], Err: errNoField}
		}
		start, at := len(out), len(out)
		out = append(out, blank...)
		for k := 0; k < len(columns) && err == nil; k++ {
			c := &columns[k]
			if !c.text.IsNull(row) {
				out, at, err = c.put(out, at, row)
			} else {
				at += c.width
			}
		}
		if err != nil {
			out = out[:start]
			fail(row, err)
		} else {
			out, written = append(out, s.lineEnd()...), written+1
		}
	}
	return out, written
}

// put writes a value over the spaces of its field, which starts at an offset, and returns where the next does.
func (c *fixedColumn) put(line []byte, at, row int) (_ []byte, next int, err error) {
	text := c.text.Text(row)
	count := len(text)
	if !c.plain {
		count = utf8.RuneCountInString(text)
	}
	switch {
	case !c.plain && hasLineBreak(text):
		err = errLineBreak
	case count > c.width:
		err = fmt.Errorf("has %d characters, and its field holds %d", count, c.width)
	case count > 0 && (text[0] == ' ' || text[len(text)-1] == ' '):
		err = errors.New("a space at either end could not be told from the padding; use Trim")
	}
	if err != nil {
		return line, at, &rows.ValueError{Column: c.name, Text: text, Err: err}
	}
	for range len(text) - count { // the bytes beyond one for each character
		line = append(line, ' ')
	}
	next = at + c.width + len(text) - count
	if isNumber(&c.values, row) {
		at = next - len(text)
	}
	copy(line[at:], text)
	return line, next, nil
}
