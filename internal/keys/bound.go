package keys

import (
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// Bound is a key of expressions, checked against a schema.
type Bound struct {
	Fields []Field
	Reads  []string // the columns that it names
	Impure bool     // it calls a user's function
	values []expr.Bound
}

// Bind checks a key's expressions.
func Bind(in rows.Schema, orders []expr.Order) (b Bound, err error) {
	for _, order := range orders {
		value, err := order.Key.Bind(in)
		if err != nil {
			return b, err
		}
		b.values, b.Fields = append(b.values, value), append(b.Fields, Field{value.Type(), order.Descending, order.NullsAhead})
		b.Reads, b.Impure = append(b.Reads, order.Key.Columns()...), b.Impure || !order.Key.Pure()
	}
	return b, nil
}

// Values computes the key's parts. Those of a row that fails are null.
func (b Bound) Values(chunk rows.Rows, fail rows.Fail) []rows.Column {
	columns := make([]rows.Column, len(b.values))
	for k, value := range b.values {
		columns[k] = value.Eval(chunk, fail)
	}
	return columns
}
