package cast

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Named is [Column] for a chunk's named column, which is null if the chunk lacks it. Failures name the column.
func Named(chunk rows.Rows, name string, to entry.Type, fail rows.Fail) rows.Column {
	return Column(chunk.Arena(), new(chunk.ColumnOrNull(name)), to, func(row int, err error) bool {
		failure := rows.Locate(err, rows.Place{})
		failure.Column = name
		return fail(row, failure)
	})
}
