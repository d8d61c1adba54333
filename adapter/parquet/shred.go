package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/rows"
)

// A trail is the entries that a column's leaves will have, followed down to one node.
type trail struct {
	at       []int32 // the node's row, or -1 where a null or an empty list above ended the entry
	rep, def []byte
}

// shred takes a column of n's type apart into a stripe for each leaf.
func (n *node) shred(a *rows.Arena, c *rows.Column) ([]stripe, error) {
	if n.children == nil && n.Type.Kind != entry.KindNull {
		s, err := n.leaves[0].shredFlat(a, c)
		return []stripe{s}, err
	}
	t := trail{rows.Alloc[int32](a, c.Len), rows.Zeroed[byte](a, c.Len), rows.Zeroed[byte](a, c.Len)}
	for i := range t.at {
		t.at[i] = int32(i)
	}
	return n.descend(a, c, t, nil)
}

func (l *leaf) shredFlat(a *rows.Arena, c *rows.Column) (s stripe, err error) {
	if s.values = *c; c.Valid != nil && c.Valid.Count(c.Len) < c.Len {
		s.def = rows.Alloc[byte](a, c.Len)
		for i := range s.def {
			s.def[i] = c.Valid[i>>3] >> (i & 7) & 1
		}
		s.values = withoutNulls(a, *c)
	}
	s.values, err = l.toStored(a, &s.values)
	return s, err
}

// withoutNulls leaves text where it is if the nulls take up none.
func withoutNulls(a *rows.Arena, c rows.Column) rows.Column {
	at := c.Valid.Indexes(a, c.Len)
	if c.Valid = nil; c.Type.Kind.IsBinary() {
		offsets, end, size := rows.Alloc[int32](a, len(at)+1), c.Offsets[c.Len], int32(0)
		for i, row := range at {
			offsets[i], size = c.Offsets[row], size+c.Offsets[row+1]-c.Offsets[row]
		}
		if offsets[len(at)] = end; size == end-offsets[0] {
			return rows.Column{Type: c.Type, Len: len(at), Data: c.Data, Offsets: offsets}
		}
	}
	return c.Take(a, at)
}

func (n *node) descend(a *rows.Arena, c *rows.Column, above trail, stripes []stripe) (_ []stripe, err error) {
	t := trail{rows.Clone(a, above.at), above.rep, rows.Clone(a, above.def)}
	for i, row := range t.at {
		switch {
		case row < 0:
		case !c.IsNull(int(row)):
			t.def[i] = n.def
		case t.def[i] == n.def:
			return nil, errors.New("a map has a null key, which Parquet cannot hold")
		default:
			t.at[i] = -1
		}
	}
	if n.children == nil {
		values := c.Take(a, slices.DeleteFunc(t.at, func(row int32) bool { return row < 0 }))
		values, err = n.leaves[0].toStored(a, &values)
		return append(stripes, stripe{t.rep, t.def, values}), err
	}
	if n.Type.Kind != entry.KindStruct {
		t = t.items(a, c, n.repeated())
	}
	for k, child := range n.children {
		if stripes, err = child.descend(a, &c.Children[k], t, stripes); err != nil {
			return nil, err
		}
	}
	return stripes, nil
}

// items gives each item of the lists an entry of its own.
func (t trail) items(a *rows.Arena, lists *rows.Column, item levels) trail {
	most := len(t.at) + int(lists.Offsets[lists.Len]-lists.Offsets[0])
	out := trail{rows.Alloc[int32](a, most)[:0], rows.Alloc[byte](a, most)[:0], rows.Alloc[byte](a, most)[:0]}
	add := func(at int32, rep, def byte) {
		out.at, out.rep, out.def = append(out.at, at), append(out.rep, rep), append(out.def, def)
	}
	for i, row := range t.at {
		if row < 0 || lists.Offsets[row] == lists.Offsets[row+1] {
			add(-1, t.rep[i], t.def[i])
			continue
		}
		add(lists.Offsets[row], t.rep[i], item.def)
		for at := lists.Offsets[row] + 1; at < lists.Offsets[row+1]; at++ {
			add(at, item.rep, item.def)
		}
	}
	return out
}

// toStored returns values, none of them null, as the file holds them, but with a byte for each bool.
func (l *leaf) toStored(a *rows.Arena, c *rows.Column) (rows.Column, error) {
	switch kind := l.Type.Kind; {
	case kind == entry.KindBool:
		flags := rows.Alloc[byte](a, c.Len)
		for i := range flags {
			flags[i] = c.Data[i>>3] >> (i & 7) & 1
		}
		return rows.FixedColumn(entry.Uint8Type, flags, nil), nil
	case kind == entry.KindDecimal:
		return l.storeDecimals(a, c)
	case kind.IsTimestamp() && l.Type.Scale != l.ticks:
		t := l.Type
		t.Scale = l.ticks
		return cast.All(a, c, t)
	case kind.Width() == 1 || kind.Width() == 2:
		return cast.All(a, c, entry.Int32Type)
	}
	return *c, nil
}

func (l *leaf) storeDecimals(a *rows.Arena, c *rows.Column) (rows.Column, error) {
	digits := max(l.Type.Precision, l.Type.Scale)
	switch l.physical {
	case format.Int32:
		return convert(a, c, l.Type, func(n decimal.Num) (int32, bool) { return int32(n.LowBits()), decimal.Fits(n, digits) })
	case format.Int64:
		return convert(a, c, l.Type, func(n decimal.Num) (int64, bool) { return int64(n.LowBits()), decimal.Fits(n, digits) })
	}
	return convert(a, c, l.Type, func(n decimal.Num) (b [16]byte, ok bool) {
		binary.BigEndian.PutUint64(b[:], uint64(n.HighBits()))
		binary.BigEndian.PutUint64(b[8:], n.LowBits())
		return b, decimal.Fits(n, digits)
	})
}
