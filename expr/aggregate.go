package expr

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/opcode"
)

// An Aggregate makes one value of many rows. All pass over nulls, and of no values
// the counts give 0 and the others null.
type Aggregate struct {
	Function opcode.Aggregate
	// Argument is the value of each row. [Count] has none.
	Argument Expr
	// Separator is that of [Expr.StringJoin].
	Separator string
	// Fraction is that of [Expr.Quantile].
	Fraction float64

	alias string
}

// Count is the number of rows. Its column is "count(*)", unless [Aggregate.As] names it.
func Count() Aggregate { return Aggregate{Function: opcode.CountRows} }

func (e Expr) aggregate(f opcode.Aggregate) Aggregate { return Aggregate{Function: f, Argument: e} }

// Count is the number of values that are not null.
func (e Expr) Count() Aggregate { return e.aggregate(opcode.Count) }

// CountDistinct is the number of different values.
func (e Expr) CountDistinct() Aggregate { return e.aggregate(opcode.CountDistinct) }

// Sum adds numbers or durations. Integers give an int64 and decimals 38 digits, both exactly:
// only a total that does not fit is an [ErrOverflow], whatever the sums along the way.
func (e Expr) Sum() Aggregate { return e.aggregate(opcode.Sum) }

// Mean is the sum divided by the count, with the type that [Expr.Div] gives.
func (e Expr) Mean() Aggregate { return e.aggregate(opcode.Mean) }

// Min is the least value, as a sort has it.
func (e Expr) Min() Aggregate { return e.aggregate(opcode.Min) }

// Max is the greatest value, as a sort has it: NaN is above all numbers.
func (e Expr) Max() Aggregate { return e.aggregate(opcode.Max) }

// First is the first value that is not null.
func (e Expr) First() Aggregate { return e.aggregate(opcode.First) }

// Last is the last value that is not null.
func (e Expr) Last() Aggregate { return e.aggregate(opcode.Last) }

// Collect is the list of the values, in order.
func (e Expr) Collect() Aggregate { return e.aggregate(opcode.Collect) }

// CollectDistinct is the list of the different values, as they first appear.
func (e Expr) CollectDistinct() Aggregate { return e.aggregate(opcode.CollectDistinct) }

// StringJoin joins texts in order, with the separator between them.
func (e Expr) StringJoin(separator string) Aggregate {
	return Aggregate{Function: opcode.StringJoin, Argument: e, Separator: separator}
}

// StdDev is the standard deviation of a sample, as a float. It is null for a single value.
func (e Expr) StdDev() Aggregate { return e.aggregate(opcode.StdDev) }

// Variance is the variance of a sample, as a float. It is null for a single value.
func (e Expr) Variance() Aggregate { return e.aggregate(opcode.Variance) }

// Quantile is the float at fraction q, from 0 to 1, of the sorted numbers. Like SQL's
// percentile_cont it is exact, and interpolates between the two nearest.
func (e Expr) Quantile(q float64) Aggregate {
	return Aggregate{Function: opcode.Quantile, Argument: e, Fraction: q}
}

// Median is the [Expr.Quantile] at a half.
func (e Expr) Median() Aggregate { return e.Quantile(0.5) }

// As names the result.
func (a Aggregate) As(name string) Aggregate {
	a.alias = name
	return a
}

// Name returns the name given by [Aggregate.As], or else the aggregate's text, such as "sum(price)".
func (a Aggregate) Name() string { return cmp.Or(a.alias, a.body()) }

// String shows a much as SQL would. It is the same in every run.
func (a Aggregate) String() string { return aliased(a.body(), a.alias) }

func (a Aggregate) body() string {
	args := []string{a.Argument.body()}
	switch a.Function {
	case opcode.CountRows:
		return "count(*)"
	case opcode.StringJoin:
		args = append(args, Lit(a.Separator).body())
	case opcode.Quantile:
		args = append(args, strconv.FormatFloat(a.Fraction, 'g', -1, 64))
	}
	return string(a.Function) + "(" + strings.Join(args, ", ") + ")"
}
