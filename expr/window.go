package expr

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/opcode"
)

// A WindowFunction gives each row a value that depends on other rows of its partition.
// It is an [Analytic], or an [Aggregate] of the row's frame.
type WindowFunction interface {
	// Name returns the name of the result's column.
	Name() string
	String() string
	overWindow()
}

func (Aggregate) overWindow() {}
func (Analytic) overWindow()  {}

// An Analytic is a function of a row's place in its window, such as a rank or a neighbour's value.
type Analytic struct {
	Function opcode.Analytic
	// Argument is the value that is read from another row. The ranks have none.
	Argument Expr
	// N is the offset of [Expr.Lag] and [Expr.Lead], or the tiles of [NTile].
	N int
	// Fallback is nil, or what [Analytic.Default] set.
	Fallback *Expr

	alias string
}

// RowNumber counts the rows of a partition from 1.
func RowNumber() Analytic { return Analytic{Function: opcode.RowNumber} }

// Rank is the number of the first row that ties with this one: 1, 1, 3.
func Rank() Analytic { return Analytic{Function: opcode.Rank} }

// DenseRank is a rank without gaps: 1, 1, 2.
func DenseRank() Analytic { return Analytic{Function: opcode.DenseRank} }

// PercentRank is (rank - 1) / (rows - 1), a float from 0 to 1. It is 0 for a lone row.
func PercentRank() Analytic { return Analytic{Function: opcode.PercentRank} }

// NTile cuts a partition into n tiles, numbered from 1. Where they cannot be equal, the first have one row more.
func NTile(n int) Analytic { return Analytic{Function: opcode.NTile, N: n} }

// Lag is the value n rows earlier in the partition, or null if there is no such row.
func (e Expr) Lag(n int) Analytic { return Analytic{Function: opcode.Lag, Argument: e, N: n} }

// Lead is the value n rows later in the partition, or null if there is no such row.
func (e Expr) Lead(n int) Analytic { return Analytic{Function: opcode.Lead, Argument: e, N: n} }

// FirstValue is the value in the frame's first row. Unlike [Expr.First], it does not pass over nulls.
func (e Expr) FirstValue() Analytic { return Analytic{Function: opcode.FirstValue, Argument: e} }

// LastValue is the value in the frame's last row. Unlike [Expr.Last], it does not pass over nulls.
func (e Expr) LastValue() Analytic { return Analytic{Function: opcode.LastValue, Argument: e} }

// Default sets what a function that reads another row gives where there is no such row.
// An expression is computed on the row itself. The two share a type as the branches of [When] do.
func (a Analytic) Default(value any) Analytic {
	a.Fallback = new(Lit(value))
	return a
}

// As names the result.
func (a Analytic) As(name string) Analytic {
	a.alias = name
	return a
}

// Name returns the name given by [Analytic.As], or else the function's text, such as "rank()".
func (a Analytic) Name() string { return cmp.Or(a.alias, a.body()) }

// String shows a much as SQL would. It is the same in every run.
func (a Analytic) String() string { return aliased(a.body(), a.alias) }

func (a Analytic) body() string {
	var args []string
	switch a.Function {
	case opcode.NTile:
		args = []string{strconv.Itoa(a.N)}
	case opcode.Lag, opcode.Lead:
		args = []string{a.Argument.body(), strconv.Itoa(a.N)}
	case opcode.FirstValue, opcode.LastValue:
		args = []string{a.Argument.body()}
	}
	if a.Fallback != nil {
		args = append(args, a.Fallback.body())
	}
	return string(a.Function) + "(" + strings.Join(args, ", ") + ")"
}
