package window

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// A function is a window function that has been checked against a schema.
type function struct {
	typ       entry.Type
	reads     []string
	impure    bool
	arguments []argument
	start     func(context.Context, *tape) (evaluator, error)
}

// An argument is a column that is computed as the rows arrive, and sorted with their keys.
type argument struct {
	column string
	values func(rows.Rows, rows.Fail) rows.Column
}

// An evaluator is given each page in turn, and returns its results in the page's arena or on the heap.
type evaluator func(ctx context.Context, p *page, fail rows.Fail) (rows.Column, error)

// bindFunction checks the operation's function k.
func bindFunction(source expr.WindowFunction, k int, frame *Frame, in rows.Schema) (function, error) {
	column := strconv.Itoa(k)
	switch source := source.(type) {
	case expr.Aggregate:
		return bindAggregate(source, column, frame, in)
	case expr.Analytic:
		if row := otherRow(source, frame); row != nil {
			return bindLookup(source, column, row, in)
		}
		f, err := bindRank(source)
		if err != nil {
			return f, fmt.Errorf("%s: %w", source.As(""), err)
		}
		return f, nil
	}
	return function{}, errors.New("a function must be an expr.Analytic or an expr.Aggregate")
}
