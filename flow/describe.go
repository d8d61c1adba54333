package flow

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/profile"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Describe reads every row once, in memory that does not grow with their number, and sums up each column.
// Like [Flow.Head], it writes nothing. The result prints as tables, and marshals to JSON.
func (f Flow) Describe(ctx context.Context, options ...Option) (summary.Description, error) {
	p, err := f.profile(ctx, "Describe()", profile.New, options)
	if err != nil {
		return summary.Description{}, err
	}
	return p.Description(), nil
}

// Columns lists the columns with their types. It is [Flow.Schema] where that knows them all.
// Otherwise, as for documents, it reads every row, and counts the types and the missing keys
// of each column. Like [Flow.Head], it writes nothing.
func (f Flow) Columns(ctx context.Context, options ...Option) (summary.Columns, error) {
	schema, err := f.readOnly().Schema(ctx, options...)
	if err != nil {
		return summary.Columns{}, err
	}
	if !schema.IsOpen() && !slices.ContainsFunc(schema.Fields(), func(f entry.Field) bool { return f.Type.Kind == entry.KindAny }) {
		return profile.Declared(schema), nil
	}
	p, err := f.profile(ctx, "Columns()", profile.NewCensus, options)
	if err != nil {
		return summary.Columns{}, err
	}
	return p.Columns(), nil
}

// profile takes the rows in one partition, since a sample that is drawn by their places must not depend on partitions.
func (f Flow) profile(ctx context.Context, name string, start func(rows.Schema) *profile.Profile, options []Option) (p *profile.Profile, _ error) {
	t := &terminal{
		name: name, traits: loader.Traits{Staged: true, Borrows: true},
		reset: func(setup loader.Setup) { p = start(setup.Schema) },
		encode: func(_ int, chunk rows.Rows, _ rows.Fail) (loader.Commit, error) {
			add, err := p.Digest(chunk)
			return func(context.Context, loader.Receipt) error { return add() }, err
		},
	}
	node := &plan.Node{Before: f.readOnly().last, Site: plan.Caller(1), Loader: t}
	err := Flow{node}.deliver(ctx, t, append(slices.Clip(options), Partitions(1)))
	return p, err
}
