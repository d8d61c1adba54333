package join

import (
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// A key is the columns that a join compares, and the types in which it does.
type key struct {
	names  [][]string   // by input
	common []entry.Type // of both sides
	fields []keys.Field // the same, with integers as int64
}

func bindKey(names [][]string, inputs []rows.Schema) (key, error) {
	k := key{names: names}
	for i := range names[left] {
		l, err := inputs[left].Type(names[left][i])
		if err != nil {
			return k, err
		}
		r, err := inputs[right].Type(names[right][i])
		if err != nil {
			return k, fmt.Errorf("the other side: %w", err)
		}
		common, ok := cast.Common(l, r)
		if !ok {
			return k, fmt.Errorf("cannot compare %q, which is %s, with the other side's %q, which is %s; cast one of them",
				names[left][i], l, names[right][i], r)
		}
		if k.common = append(k.common, common); common.Kind.IsSigned() || common.Kind.IsUnsigned() && common.Kind != entry.KindUint64 {
			common = entry.Int64Type
		}
		k.fields = append(k.fields, keys.Field{Type: common})
	}
	return k, nil
}

// keyValues are the keys of a chunk's rows.
type keyValues struct {
	n       int
	fields  []keys.Field
	columns []rows.Column
	valid   rows.Bitmap // the rows that can match, or nil for all
}

// of returns the keys of one input's chunk. The common type holds every value of one side, so
// a value that it cannot hold exactly equals none of the other side's, and is taken for null.
func (k key) of(input int, chunk rows.Rows) keyValues {
	a, v := chunk.Arena(), keyValues{n: chunk.Len(), fields: k.fields}
	for i, name := range k.names[input] {
		c := cast.Column(a, new(chunk.ColumnOrNull(name)), k.fields[i].Type, nil)
		if v.columns = append(v.columns, c); c.Valid != nil || c.Type.Kind == entry.KindNull {
			v.valid = kernel.And(a, v.valid, kernel.Present(a, &c, v.n), v.n)
		}
	}
	return v
}

func (v keyValues) matchable(row int) bool { return v.valid == nil || v.valid.Get(row) }

func (v keyValues) encode(a *rows.Arena) (*rows.Column, []uint64) {
	encoded := keys.Identify(a, v.n, v.fields, v.columns)
	return &encoded, hashtable.Hashes(a, &encoded)
}

// families is a set of the kinds of value that compare with each other.
type families uint32

func familyOf(kind entry.Kind) families {
	if kind.IsNumber() {
		kind = entry.KindInt64
	}
	return 1 << kind
}

// familiesIn returns those of a column's values that are not null.
func familiesIn(c *rows.Column) (found families) {
	for i := range c.Len {
		switch {
		case c.IsNull(i):
		case c.Type.Kind != entry.KindAny:
			return familyOf(c.Type.Kind)
		default:
			found |= familyOf(c.Children[c.Tags[i]].Type.Kind)
		}
	}
	return found
}

// checkComparable fails the left rows with a key of type any that compares with none of the right side's.
func (k key) checkComparable(chunk rows.Rows, others []families, fail rows.Fail) {
	for i, known := range others {
		c := chunk.ColumnOrNull(k.names[left][i])
		if k.fields[i].Type.Kind != entry.KindAny || known == 0 || familiesIn(&c)&^known == 0 {
			continue
		}
		for row := range c.Len {
			v := c.Value(row)
			if !v.IsNull() && familyOf(v.Kind())&known == 0 && !fail(row, &rows.ValueError{
				Column: k.names[left][i], Text: v.String(),
				Err: fmt.Errorf("cannot compare this %s with any value of the other side's %q; cast one of them", v.Kind(), k.names[right][i]),
			}) {
				break
			}
		}
	}
}
