// Package dataset generates the benchmarks' input.
//
// The data is seeded: a shape gives the same rows on every run and in every
// format, and a shorter input is the start of a longer one. It is written
// without Rowmill's codecs, so it can test them.
//
//	input := dataset.Orders.Bytes(dataset.CSV, 100_000)
package dataset

import (
	"bytes"
	"io"
	"math/rand/v2"
)

// A Format is a file format, named by its extension.
type Format string

// The formats that a [Shape] can be written in.
const (
	CSV    Format = "csv"
	NDJSON Format = "ndjson"
)

// The formats that a peer converts CSV to. A [Shape] cannot be written in them.
const (
	Parquet    Format = "parquet"
	Arrow      Format = "arrow"
	Avro       Format = "avro"
	Excel      Format = "xlsx"
	XML        Format = "xml"
	FixedWidth Format = "fixed"
)

// A Kind is the type of a column.
type Kind string

// The kinds of column.
const (
	Int      Kind = "int"
	Float    Kind = "float"
	Bool     Kind = "bool"
	Text     Kind = "text"
	Time     Kind = "time" // RFC 3339, in UTC
	TextList Kind = "text list"
	Object   Kind = "object" // in CSV, its JSON as text
)

// A Column is one field of every row.
type Column struct {
	Name   string
	Kind   Kind
	Fields []Column // of an Object
}

// A Shape is a kind of table, of any length.
type Shape struct {
	Columns []Column
	// fill adds the values of one row to r, in the order of Columns.
	fill        func(r *record, random *rand.Rand, row int)
	shuffleKeys bool
}

// Bytes returns the shape's first n rows.
func (s Shape) Bytes(format Format, n int) []byte {
	var out bytes.Buffer
	_ = s.Write(&out, format, 0, n) // a Buffer takes every write
	return out.Bytes()
}

// Write writes n rows, beginning with row number first, as one whole file.
func (s Shape) Write(w io.Writer, format Format, first, n int) error {
	const flushAt = 256 << 10
	var out []byte
	if format == CSV {
		out = appendHeader(out, s.Columns)
	}
	source := new(rand.PCG)
	random := rand.New(source)
	r := newRecord(format, s.Columns)
	for row := first; row < first+n; row++ {
		source.Seed(uint64(row)*0x9E3779B97F4A7C15, uint64(row))
		r.reset()
		s.fill(r, random, row)
		if s.shuffleKeys && format == NDJSON {
			r.shuffle(random)
		}
		out = append(r.appendTo(out), '\n')
		if len(out) >= flushAt {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(out)
	return err
}

func appendHeader(out []byte, columns []Column) []byte {
	for i, column := range columns {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, column.Name...)
	}
	return append(out, '\n')
}
