package flow

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/increment"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/seam"
)

func init() { seam.Rewire = rewire }

// rewire returns a flow and its options with other ends.
func rewire(f Flow, list []Option, ends seam.Ends) (Flow, []Option, error) {
	given, sync, err := f.parse(list)
	if err != nil {
		return f, nil, err
	}
	change := func(node *plan.Node) {
		switch call := node.Transformer.(type) {
		case increment.Call:
			call.Cursor.Repository = ends.Cursors
			node.Transformer = call
		case increment.Range:
			call.Cursor.Repository = ends.Cursors
			node.Transformer = call
		}
		if node.Extractor != nil {
			node.Extractor = ends.Source(node.Extractor)
		} else if node.Loader != nil {
			node.Loader = ends.Target(node.Loader)
		}
	}
	last, err := plan.Rewrite(f.last, change)
	if given.Rejects != nil {
		given.Rejects = new(*given.Rejects)
		change(given.Rejects)
	}
	return Flow{last}, append(slices.Clip(list), func(o *options) error {
		o.Rejects, o.Executor, o.Handler = given.Rejects, nil, nil
		if sync == nil && (o.repository != nil || ends.Job != nil) {
			o.repository, o.Restartable = cmp.Or(ends.Job, batch.InMemory()), true
		}
		return nil
	}), err
}
