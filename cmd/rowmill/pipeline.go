package main

import (
	"slices"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/flow"
)

// rowsOf returns the rows of IN that the flags ask for.
func rowsOf(f *flags, in source) flow.Flow {
	all := allRows(in)
	if n, given := limit(f); given {
		all = all.Limit(n)
	}
	return columnsOf(f, all)
}

func allRows(in source) flow.Flow {
	all := flow.Extract(in.extractor)
	if _, ok := in.extractor.(elastic.Extractor); ok {
		return all.Rows(elastic.HitsToRows())
	}
	return all
}

func limit(f *flags) (n int, given bool) {
	if n, given = value[int](f, "limit"); n < 0 {
		f.refuse("--limit is %d, and cannot be negative", n)
	}
	return n, given
}

func columnsOf(f *flags, all flow.Flow) flow.Flow {
	withAll(f, "select", &all, flow.Flow.Select)
	withAll(f, "drop", &all, flow.Flow.Drop)
	return all
}

// pipeline loads IN into OUT. Between two of a kind, it keeps what only that kind can hold.
func pipeline(f *flags, in source, out target) flow.Flow {
	switch to := out.loader.(type) {
	case postgres.Loader:
		if table, ok := in.extractor.(postgres.Extractor); ok {
			out.loader = to.DefineLike(table)
		}
	case elastic.Loader:
		reshapes := slices.ContainsFunc([]string{"select", "drop", "limit", "upsert", "metadata", "type", "typed"}, f.given)
		if search, ok := in.extractor.(elastic.Extractor); ok && !reshapes {
			return elastic.Copy(search, to)
		}
		out.loader = to.DefineFromSchema()
	}
	return rowsOf(f, in).Load(out.loader)
}
