// Package jsonread turns JSON objects into chunks.
//
// Each row keeps its own keys in its own order, and each value its own type. A number is an
// int64, a float64 where that alters nothing, else a decimal, else raw JSON. Arrays and objects
// stay raw JSON, without white space. Values that are not wanted are checked all the same.
//
// Decoding has two passes. The first goes record by record and leaves a tag and a word for each
// value; it expects each key to follow the one that it followed before. The second makes a column
// of each key's cells.
package jsonread

import (
	"bytes"
	"math"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Result is decoded records. They are numbered from 0, the bad ones included.
type Result struct {
	Chunks   []rows.Rows
	Failures []Failure
	// Omitted names the keys that were not wanted.
	Omitted []string
}

// A Failure is a record that could not be read.
type Failure struct {
	Record int
	Err    *rows.ValueError
}

// Documents decodes one object from each document. Document i is record i of origin, which may be nil.
// The result shares no memory with docs or scratch.
func Documents(docs [][]byte, want rows.ColumnSet, origin rows.Origin, chunks, scratch *rows.Arena) Result {
	d := newDecoder(joined(scratch, len(docs), func(i int) []byte { return docs[i] }), want, origin, chunks)
	next := 0
	for _, doc := range docs {
		d.end = next + len(doc)
		end := d.read(d.space(next))
		if end != failed && d.space(end) != d.end {
			end = d.expected(d.space(end), "the end of the document")
		}
		d.settle(end)
		next = d.end + 1
	}
	return d.finish()
}

// Values returns the values of a raw JSON column, typed as those of a record's keys are.
// JSON's null becomes null. A column of another type is returned as it is.
func Values(a *rows.Arena, c *rows.Column) rows.Column {
	if c.Type.Kind != entry.KindJSON {
		return *c
	}
	r := cellReader{scanner: scanner{src: slices.Grow(c.Data, rows.Slack)[:len(c.Data)+rows.Slack], end: len(c.Data)}}
	var values cells
	values.grow(a, (c.Len+7)&^7)
	escapes := c.Len > 0 && bytes.IndexByte(c.Data[c.Offsets[0]:c.Offsets[c.Len]], '\\') >= 0
	for i := range c.Len {
		switch from, to := int(c.Offsets[i]), int(c.Offsets[i+1]); {
		case c.IsNull(i):
		case !escapes && to-from >= 2 && r.src[from] == '"':
			values.tags[i], values.words[i] = tagString, spanWord(from+1, to-1)
		default:
			values.tags[i], values.words[i] = r.checkedValue(from, to)
		}
	}
	return r.column(a, values, c.Len)
}

// joined copies n texts into one, with a zero byte after each.
func joined(a *rows.Arena, n int, text func(i int) []byte) scanner {
	size := n
	for i := range n {
		size += len(text(i))
	}
	if size > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	all := rows.Alloc[byte](a, size)[:0]
	for i := range n {
		all = append(append(all, text(i)...), 0)
	}
	return scanText(all, false)
}
