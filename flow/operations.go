package flow

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// RenameAll gives each column that is a key of names its new name, all at once, so two can swap.
func (f Flow) RenameAll(names map[string]string) Flow {
	return f.then(plan.Node{Transformer: transformer.RenameAll(names)})
}

// RenameWith renames every column by a function, such as strings.ToLower. A clash is an error.
func (f Flow) RenameWith(rename func(name string) string) Flow {
	return f.then(plan.Node{Transformer: transformer.RenameWith(rename)})
}

// RenameStyle writes every column's name in a style, such as [expr.SnakeCase]. A clash is an error.
func (f Flow) RenameStyle(style expr.Style) Flow {
	return f.then(plan.Node{Transformer: transformer.RenameStyle(style)})
}

// Reorder moves the named columns to the front, in that order.
func (f Flow) Reorder(names ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.Reorder(names...)})
}

// WithAll is like [Flow.With] for several expressions, each named by As. All see the row as it came in.
func (f Flow) WithAll(values ...expr.Expr) Flow {
	return f.then(plan.Node{Transformer: transformer.WithAll(values...)})
}

// Cast converts columns to other types. A value that its type cannot hold exactly fails its row.
func (f Flow) Cast(types map[string]entry.Type) Flow {
	return f.then(plan.Node{Transformer: transformer.Cast(types)})
}

// AutoCast reads text, in the named columns or in all, as what it plainly spells. See [transformer.AutoCast].
func (f Flow) AutoCast(columns ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.AutoCast(columns...)})
}

// Offset leaves out the first n rows.
func (f Flow) Offset(n int) Flow { return f.then(plan.Node{Transformer: transformer.Offset(n)}) }

// Until keeps the rows before the first for which the condition is true.
// It stops the source there, unless a Load before it needs the rest.
func (f Flow) Until(condition expr.Expr) Flow {
	return f.then(plan.Node{Transformer: transformer.Until(condition)})
}

// Sample keeps each row with a probability of fraction. One seed always gives the same rows.
func (f Flow) Sample(fraction float64, seed uint64) Flow {
	return f.then(plan.Node{Transformer: transformer.Sample(fraction, seed)})
}

// FlatMap is like [Flow.Map], with any number of results for each row.
func (f Flow) FlatMap(fn func(rows.Row) ([]rows.Row, error)) Flow {
	return f.then(plan.Node{Transformer: transformer.FlatMap(fn)})
}

// Explode repeats a row for each item of a list or a raw JSON array. A null or empty list gives
// no row; to keep it, pass transformer.Explode(column).KeepEmpty() to [Flow.Rows].
func (f Flow) Explode(column string) Flow {
	return f.then(plan.Node{Transformer: transformer.Explode(column)})
}

// Unpack replaces a struct, a map or a raw JSON object with its members, each under prefix and its key.
func (f Flow) Unpack(column, prefix string) Flow {
	return f.then(plan.Node{Transformer: transformer.Unpack(column, prefix)})
}

// Flatten unpacks the named columns, or all, at every depth. A member is named by its path, joined by separator.
func (f Flow) Flatten(separator string, columns ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.Flatten(separator, columns...)})
}

// Unpivot makes a row of each of the columns, with its name under name and its value under value.
func (f Flow) Unpivot(name, value string, columns ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.Unpivot(name, value, columns...)})
}

// Validate fails each row that has other keys or types than the schema, which is that of the result.
// For looser contracts, pass a [transformer.Validator] to [Flow.Rows].
func (f Flow) Validate(schema rows.Schema) Flow {
	return f.then(plan.Node{Transformer: transformer.Validate(schema)})
}

// NotNull fails each row in which one of the columns is null or missing.
func (f Flow) NotNull(columns ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.NotNull(columns...)})
}

// Check fails each row for which the condition is false. As in SQL, null passes.
func (f Flow) Check(condition expr.Expr) Flow {
	return f.then(plan.Node{Transformer: transformer.Check(condition)})
}
