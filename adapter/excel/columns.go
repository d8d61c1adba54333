package excel

import (
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// columns builds the wanted columns from the sifted cells.
func (r *reader) columns(a *rows.Arena, g *grid, faults filescan.Faults) ([]string, []rows.Column) {
	n := len(g.numbers)
	names, columns := make([]string, len(r.wanted)), make([]rows.Column, len(r.wanted))
	loose := make([][]entry.Value, len(r.wanted)) // of the columns that are cast to a declared type
	for slot, w := range r.wanted {
		names[slot], columns[slot] = w.Name, rows.NullColumn(a, w.Type, n)
		if w.declared && w.Type.Kind != entry.KindString {
			loose[slot] = make([]entry.Value, n)
		} else if w.Type.Kind == entry.KindBool {
			columns[slot].Data = rows.NewBitmap(a, n, false) // a null column's is its Valid
		}
	}
	for i := range g.cells {
		c := &g.cells[i]
		if slot := r.slots[c.column]; loose[slot] != nil {
			loose[slot][c.row] = g.valueOf(c)
		} else {
			g.store(&columns[slot], c)
		}
	}
	for slot := range columns {
		switch c := &columns[slot]; {
		case loose[slot] != nil:
			*c = cast.Column(a, new(rows.ColumnOf(a, loose[slot])), c.Type, faults.Fail(names[slot]))
			continue
		case c.Type.Kind == entry.KindString:
			for i := range n {
				c.Offsets[i+1] += c.Offsets[i]
			}
			c.Data = rows.Alloc[byte](a, int(c.Offsets[n]))
		}
		if c := &columns[slot]; c.Valid != nil && c.Valid.Count(n) == n {
			c.Valid = nil
		}
	}
	for i := range g.cells {
		if c := &g.cells[i]; c.kind.hasText() && loose[r.slots[c.column]] == nil {
			to := &columns[r.slots[c.column]]
			copy(to.Data[to.Offsets[c.row]:], g.text(c))
		}
	}
	return names, columns
}

// store puts a cell in a column that admits it. Of a text it stores only the length.
func (g *grid) store(to *rows.Column, c *cell) {
	row, bits := int(c.row), c.bits
	to.Valid.Set(row)
	switch kind := to.Type.Kind; {
	case kind == entry.KindString:
		to.Offsets[row+1] = int32(len(g.text(c)))
	case kind == entry.KindBool:
		to.Data[row>>3] |= byte(bits) << (row & 7)
	case kind == entry.KindDate:
		rows.Values[int32](to)[row] = int32(bits)
	case kind == entry.KindFloat64 && c.kind == isInt:
		rows.Values[uint64](to)[row] = math.Float64bits(float64(int64(bits)))
	case c.kind == isDate:
		rows.Values[int64](to)[row] = int64(bits) * dayMicros
	default:
		rows.Values[uint64](to)[row] = bits
	}
}
