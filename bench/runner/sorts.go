package main

import (
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

func sortAll(f flow.Flow) flow.Flow { return f.SortBy(price.Desc(), orderID.Asc()) }

func sortWithLimit(f flow.Flow) flow.Flow { return sortAll(f).Limit(100) }

func window(f flow.Flow) flow.Flow {
	over := flow.Over("customer_id").OrderBy(orderID.Desc()).Rows(flow.Unbounded, 0)
	return f.Window(over, expr.RowNumber().As("n"), quantity.Sum().As("running"), price.Lag(1).As("previous"))
}
