package transformer

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// valueError blames value i of the named column.
func valueError(name string, c *rows.Column, i int, err error) error {
	failure := &rows.ValueError{Column: name, Err: err}
	if !c.IsNull(i) {
		failure.Text = c.Value(i).String()
	}
	return failure
}

// replace is like [rows.Rows.With], but a row that lacks the key still lacks it.
func replace(chunk rows.Rows, name string, c rows.Column) rows.Rows {
	if chunk.Schema().Index(name) < 0 {
		return chunk
	}
	return chunk.With(name, c).WithShapes(chunk.Shapes())
}

// hasKey returns a test of whether a row has the named key.
func hasKey(chunk rows.Rows, name string) func(row int) bool {
	shapes, k := chunk.Shapes(), int32(chunk.Schema().Index(name))
	has := make([]bool, len(shapes.Lists))
	for id, list := range shapes.Lists {
		has[id] = slices.Contains(list, k)
	}
	return func(row int) bool { return has[shapes.At(row)] }
}

// failWithKey fails the rows that have a key which the operator is about to add.
func failWithKey(chunk rows.Rows, name string, fail rows.Fail) {
	if chunk.Schema().Index(name) < 0 {
		return
	}
	has, c := hasKey(chunk, name), chunk.ColumnOrNull(name)
	for i := range chunk.Len() {
		if has(i) && !fail(i, valueError(name, &c, i, errTwoKeys)) {
			return
		}
	}
}

// own returns the column that holds value i under its own type, and where in it.
func own(c *rows.Column, i int) (*rows.Column, int) {
	if c.Type.Kind == entry.KindAny {
		return &c.Children[c.Tags[i]], int(c.Offsets[i])
	}
	return c, i
}

// isNull is like [rows.Column.IsNull], and takes JSON's null too.
func isNull(c *rows.Column, i int) bool {
	c, i = own(c, i)
	return c.IsNull(i) || c.Type.Kind == entry.KindJSON && c.Text(i) == "null"
}

// valuesWhere marks the values that are not null and that accept takes, each under its own type.
func valuesWhere(a *rows.Arena, c *rows.Column, accept func(c *rows.Column, i int) bool) rows.Bitmap {
	marked := rows.NewBitmap(a, c.Len, false)
	for i := range c.Len {
		if !c.IsNull(i) && accept(own(c, i)) {
			marked.Set(i)
		}
	}
	return marked
}
