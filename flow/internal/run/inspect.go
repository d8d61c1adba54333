package run

import (
	"context"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

// inspect opens a flow's sources for a look at its plan.
func inspect(ctx context.Context, last *plan.Node, settings Settings, look func(*run) error) (err error) {
	r, err := newRun(last, settings)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, r.closeSources(ctx, false)) }()
	if err := r.openSources(ctx); err != nil {
		return err
	}
	if err := r.narrow(ctx); err != nil {
		return err
	}
	if err := r.bindOrSurvey(ctx); err != nil {
		return err
	}
	return look(r)
}

// Explain shows the plan of the flow that ends at last.
func Explain(ctx context.Context, last *plan.Node, settings Settings) (text string, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		text = r.plan.Explain(r.skipping())
		return nil
	})
	return text, err
}

// Diagram draws the plan of the flow that ends at last.
func Diagram(ctx context.Context, last *plan.Node, settings Settings) (text string, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		text = r.plan.Diagram()
		return nil
	})
	return text, err
}

// Schema returns the schema of the flow that ends at last, with nothing left to a guess.
func Schema(ctx context.Context, last *plan.Node, settings Settings) (schema rows.Schema, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		if _, err := r.survey(ctx, r.plan.Segments); err != nil {
			return err
		}
		err := r.bind()
		schema = r.plan.Last().Schema
		return err
	})
	return schema, err
}
