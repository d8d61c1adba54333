package transformer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// NotNull fails each row in which one of the columns is null or missing.
func NotNull(columns ...string) Transformer { return naming("NotNull", columns, bindNotNull) }

func bindNotNull(in rows.Schema, columns []string) (Operator, error) {
	cause := broken("the value is null")
	apply := func(_ context.Context, in rows.Rows, out Output) error {
		failed := rows.NewFailures(in, out.Fail)
		for _, name := range columns {
			c := in.ColumnOrNull(name)
			if c.Valid == nil && !c.IsNull(0) {
				continue
			}
			for i := range c.Len {
				if c.IsNull(i) && !failed.Fail(i, valueError(name, &c, i, cause)) {
					break
				}
			}
		}
		return out.Emit(failed.Without(in))
	}
	_, err := fieldsOf(in, columns)
	op := Operator{Schema: in, Parallel: true, Pure: true, OneToOne: true, Reads: columns, Passes: unchanged, Apply: apply}
	return op, cmp.Or(err, checkNames(columns))
}

// Check fails each row for which the condition is false. As in SQL, null passes.
// The failure names the first column that the condition does, with its value.
func Check(condition expr.Expr) Transformer {
	return described{fmt.Sprintf("Check(%s)", condition), func(in rows.Schema) (Operator, error) {
		_, op, err := bindCondition(condition, in)
		if err != nil {
			return op, err
		}
		refuted, err := condition.Not().Bind(in)
		cause, name := broken("%s is false", condition), ""
		if len(op.Reads) > 0 {
			name = op.Reads[0]
		}
		op.OneToOne = true
		op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
			failed, c := rows.NewFailures(in, out.Fail), in.ColumnOrNull(name)
			for _, i := range refuted.Match(in, failed.Fail).Indexes(in.Arena(), in.Len()) {
				if !failed.Fail(int(i), valueError(name, &c, int(i), cause)) {
					break
				}
			}
			return out.Emit(failed.Without(in))
		}
		return op, err
	}}
}
