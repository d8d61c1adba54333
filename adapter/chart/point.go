package chart

import (
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/table"
	"github.com/rowmill/rowmill/rows"
)

// A point is what one row gives one series. A coordinate that cannot be drawn is NaN.
type point struct {
	x, y             float64 // a time is in seconds since 1970
	isTime           bool
	category, series []byte // as a table would show them
}

func (p point) appendTo(out []byte) []byte {
	out = binary.LittleEndian.AppendUint64(out, math.Float64bits(p.x))
	out = binary.LittleEndian.AppendUint64(out, math.Float64bits(p.y))
	if out = append(out, 0); p.isTime {
		out[len(out)-1] = 1
	}
	for _, text := range [][]byte{p.category, p.series} {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	return out
}

// cut reads the point at the start of data, whose memory it shares. It is not ok if data ends within that.
func (p *point) cut(data []byte) (rest []byte, ok bool) {
	const fixed = 17
	if len(data) < fixed {
		return data, false
	}
	p.x, p.y = math.Float64frombits(binary.LittleEndian.Uint64(data)), math.Float64frombits(binary.LittleEndian.Uint64(data[8:]))
	p.isTime, rest = data[16] == 1, data[fixed:]
	for _, text := range [...]*[]byte{&p.category, &p.series} {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n > uint64(len(rest)-size) {
			return data, false
		}
		*text, rest = rest[size:][:n], rest[size:][n:]
	}
	return rest, true
}

// A decoder takes staged points in pieces of any size, and visits each.
type decoder struct {
	visit   func(*point) error
	pending []byte
}

func (d *decoder) Write(piece []byte) (int, error) {
	d.pending = append(d.pending, piece...)
	var p point
	rest, ok := p.cut(d.pending)
	for ; ok; rest, ok = p.cut(rest) {
		if err := d.visit(&p); err != nil {
			return 0, err
		}
	}
	d.pending = append(d.pending[:0], rest...)
	return len(piece), nil
}

// encode returns the points of a chunk's rows, and the number of rows that did not fail.
func (c Loader) encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (out []byte, written int) {
	x, by := newAxis(scratch, chunk, c.x, true), chunk.ColumnOrNull(c.by)
	ys := make([]axis, len(c.values))
	for k, name := range c.values {
		ys[k] = newAxis(scratch, chunk, name, false)
	}
	out = rows.Alloc[byte](scratch, chunk.Len()*32*max(len(ys), 1))[:0]
	var p point
	for row := range chunk.Len() {
		var err error
		if c.kind == barKind {
			p.category = append(p.category[:0], label(x.column.Value(row))...)
		} else {
			p.x, p.isTime, err = x.at(row)
		}
		if c.by != "" {
			p.series = append(p.series[:0], label(by.Value(row))...)
		}
		start := len(out)
		if len(ys) == 0 {
			out = p.appendTo(out)
		}
		for k := 0; k < len(ys) && err == nil; k++ {
			if len(ys) > 1 {
				p.series = append(p.series[:0], table.Name(c.values[k])...)
			}
			p.y, _, err = ys[k].at(row)
			out = p.appendTo(out)
		}
		if err == nil {
			written++
		} else if out = out[:start]; !fail(row, err) {
			break
		}
	}
	return out, written
}

// label is a value's text, in quotes if it could be taken for null or cannot be drawn.
func label(v entry.Value) string {
	if v.Kind() == entry.KindString && v.Text() != "null" {
		return table.Name(v.Text())
	}
	return table.Cell(v, false)
}

// An axis reads a column's values as coordinates.
type axis struct {
	name    string
	column  rows.Column
	numbers []float64
	isX     bool
}

func newAxis(a *rows.Arena, chunk rows.Rows, name string, isX bool) axis {
	x := axis{name: name, column: chunk.ColumnOrNull(name), isX: isX}
	if kind := x.column.Type.Kind; kind.IsNumber() || kind == entry.KindAny {
		x.numbers = rows.Values[float64](new(aggregate.NearestFloats(a, &x.column)))
	}
	return x
}

// farthest keeps sums and differences of coordinates finite.
const farthest = 1e290

func (x *axis) at(row int) (coordinate float64, time bool, _ error) {
	kind := x.column.Type.Kind
	if kind == entry.KindAny {
		kind = x.column.Value(row).Kind()
	}
	switch err := checkKind(kind, x.isX); {
	case x.column.IsNull(row):
	case err != nil:
		return 0, false, &rows.ValueError{Column: x.name, Text: x.column.Value(row).String(), Err: err}
	case isTime(kind):
		t := x.column.Value(row).Time()
		return float64(t.Unix()) + float64(t.Nanosecond())/1e9, true, nil
	case math.Abs(x.numbers[row]) <= farthest:
		return x.numbers[row], false, nil
	}
	return math.NaN(), false, nil
}
