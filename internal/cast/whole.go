package cast

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Named is [Column] for a chunk's named column, which is null if the chunk lacks it. Failures name the column.
func Named(chunk rows.Rows, name string, to entry.Type, fail rows.Fail) rows.Column {
	return Column(chunk.Arena(), new(chunk.ColumnOrNull(name)), to, func(row int, err error) bool {
		return fail(row, rows.InColumn(err, name))
	})
}

// Chunk returns a chunk with just the schema's columns and types. A row that fails is null there.
func Chunk(chunk rows.Rows, schema rows.Schema, fail rows.Fail) rows.Rows {
	all := make([]rows.Column, schema.Len())
	for k, f := range schema.Fields() {
		all[k] = Named(chunk, f.Name, f.Type, fail)
	}
	return rows.New(chunk.Arena(), chunk.Len(), schema.Names(), all)
}

// All is [Column] where every value must fit.
func All(a *rows.Arena, c *rows.Column, to entry.Type) (out rows.Column, err error) {
	out = Column(a, c, to, KeepFirst(&err))
	return out, err
}

// KeepFirst returns a [rows.Fail] that stores the first failure, and stops there.
func KeepFirst(first *error) rows.Fail {
	return func(_ int, err error) bool {
		if *first == nil {
			*first = rows.Locate(err, rows.Place{})
		}
		return false
	}
}
