package main

import (
	"context"

	"github.com/rowmill/rowmill/loader"
)

// queryOrTable returns the query to read, or "" for the table.
func queryOrTable(f *flags, table string) (string, error) {
	query, _ := value[string](f, "query")
	if (query == "") == (table == "") {
		return "", usagef("either end IN with #TABLE, or give --query")
	}
	return query, nil
}

type tableLoader[L any] interface {
	loader.Loader
	Replace() L
	Upsert(...string) L
}

// tableLoad makes the target for a table of any database.
func tableLoad[L tableLoader[L]](f *flags, at end, table string, l L, has func(context.Context, string) (bool, error)) (target, error) {
	if table == "" {
		return target{}, usagef("end OUT with #TABLE")
	}
	turnOn(f, "replace", &l, L.Replace)
	withAll(f, "upsert", &l, L.Upsert)
	return serverTarget(f, at, l, func(ctx context.Context) (bool, error) { return has(ctx, table) }), nil
}

// serverTarget makes the target for a table or an index, which must be new unless a flag says what becomes of its rows.
func serverTarget(f *flags, at end, l loader.Loader, exists func(context.Context) (bool, error)) target {
	_, upserts := value[[]string](f, "upsert")
	f.on("fail-if-exists") // the default
	appends, adds := f.on("append"), !f.on("replace") && !upserts
	return target{end: at, loader: l, exists: exists, adds: adds, mustBeNew: adds && !appends}
}
