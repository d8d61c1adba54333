package extractor

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Rows reads the given rows as documents: they may differ in keys and types, so the schema is open.
func Rows(list ...rows.Row) Extractor {
	return sliceOf("rows", rows.OpenSchema(), slices.Clone(list), decodeRows)
}

func sliceOf[T any](name string, schema rows.Schema, items []T, decode func(*rows.Arena, []T, numbered) Decoded) *memory {
	return &memory{name: name, schema: schema, ends: []int{len(items)}, decode: func(_, from, to int) Decoded {
		return decode(nil, items[from:to], numbered{name, from})
	}}
}

func decodeRows(_ *rows.Arena, list []rows.Row, origin numbered) (out Decoded) {
	var builder rows.Builder
	var records []int32
	for i, row := range list {
		if err := builder.Append(row); err != nil {
			out.Failures = append(out.Failures, origin.failure(i, err))
		} else {
			records = append(records, int32(i))
		}
		if builder.Len() > 0 && (i == len(list)-1 || builder.Sparse()) {
			out.Chunks, records = append(out.Chunks, builder.Rows().WithRecords(origin, records)), nil
		}
	}
	return out
}

// Chunks reads the rows of chunks without copying them. The schema is closed if every row
// has the same keys; a column on whose type the chunks disagree has the type any.
func Chunks(chunks ...rows.Rows) Extractor {
	const name = "chunks"
	chunks = slices.DeleteFunc(slices.Clone(chunks), func(c rows.Rows) bool { return c.Len() == 0 && c.Schema().Len() == 0 })
	ends, total := make([]int, len(chunks)), 0
	for i, chunk := range chunks {
		total += chunk.Len()
		ends[i] = total
	}
	return &memory{name: name, schema: commonSchema(chunks), ends: ends, decode: func(i, from, to int) Decoded {
		start := ends[i] - chunks[i].Len()
		return Decoded{Chunks: []rows.Rows{chunks[i].Slice(from-start, to-start).WithOrigin(numbered{name, from}, 0)}}
	}}
}

func commonSchema(chunks []rows.Rows) rows.Schema {
	if len(chunks) == 0 {
		return rows.OpenSchema()
	}
	names, fields := chunks[0].Schema().Names(), slices.Clone(chunks[0].Schema().Fields())
	for _, chunk := range chunks {
		if !chunk.Uniform() || !slices.Equal(chunk.Schema().Names(), names) {
			return rows.OpenSchema()
		}
		for k, f := range chunk.Schema().Fields() {
			if !f.Type.Equal(fields[k].Type) {
				fields[k].Type = entry.AnyType
			}
		}
	}
	return rows.NewSchema(fields...)
}

// memory is an extractor, and its own source, of records that are numbered from 0.
type memory struct {
	name   string
	schema rows.Schema
	err    error // why it cannot be opened
	ends   []int // of the segments, which no piece crosses
	decode func(segment, from, to int) Decoded
}

func (m *memory) String() string { return m.name }

func (m *memory) Schema() rows.Schema { return m.schema }

func (m *memory) Close(context.Context) error { return nil }

func (m *memory) Open(_ context.Context, saved []byte) (Source, error) {
	if m.err != nil {
		return nil, m.err
	}
	if saved != nil {
		was, err := digestFormat.Decode(saved)
		if err != nil {
			return nil, err
		}
		if was != m.digest() {
			return nil, fmt.Errorf("the %s in memory have changed since the run began", m.name)
		}
	}
	return m, nil
}

func (m *memory) State() ([]byte, error) { return digestFormat.Encode(m.digest()), nil }

func (m *memory) len() int {
	if len(m.ends) == 0 {
		return 0
	}
	return m.ends[len(m.ends)-1]
}

func (m *memory) Split(_ context.Context, n int) ([][]byte, error) {
	parts := make([][]byte, max(1, min(n, m.len())))
	for i := range parts {
		parts[i] = rangeFormat.Encode(recordRange{i * m.len() / len(parts), (i + 1) * m.len() / len(parts)})
	}
	return parts, nil
}

func (m *memory) Scan(_ context.Context, scan Scan) (_ Cutter, err error) {
	left := recordRange{0, m.len()}
	if scan.Part != nil {
		left, err = rangeFormat.Decode(scan.Part)
	}
	first := left.From
	if scan.From != nil && err == nil {
		left.From, err = recordFormat.Decode(scan.From)
	}
	if err != nil {
		return nil, err
	}
	if left.From < 0 || left.From > left.To || left.To > m.len() {
		return nil, fmt.Errorf("the saved position lies outside the %d records in memory", m.len())
	}
	return &memoryCutter{m, left, first}, nil
}

// piece returns the first piece of a range that is not empty.
func (m *memory) piece(left recordRange) memoryPiece {
	segment := sort.SearchInts(m.ends, left.From+1)
	return memoryPiece{m, segment, recordRange{left.From, min(left.From+pieceRecords, left.To, m.ends[segment])}}
}
