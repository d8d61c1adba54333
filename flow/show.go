package flow

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/internal/increment"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/human"
	"github.com/rowmill/rowmill/internal/table"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// Show prints the first n rows to standard output, as a table that fits the terminal. See [Flow.Head].
func (f Flow) Show(ctx context.Context, n int, options ...Option) error {
	return f.ShowTo(ctx, os.Stdout, n, options...)
}

// ShowTo is [Flow.Show] for any writer.
func (f Flow) ShowTo(ctx context.Context, w io.Writer, n int, options ...Option) error {
	preview, err := f.Head(ctx, n, options...)
	if err == nil {
		_, err = preview.WriteTo(w)
	}
	return err
}

// Head returns the first n rows, and reads no further than it takes to tell whether more follow.
//
// It only looks: it leaves out the flow's loads and branches, so that nothing is written, and
// [Flow.Incremental], so that it sees every row and moves no cursor. Users' functions are called.
func (f Flow) Head(ctx context.Context, n int, options ...Option) (Preview, error) {
	if n < 0 {
		return Preview{}, fmt.Errorf("the number of rows to show is %d, and cannot be negative", n)
	}
	first, err := f.readOnly().then(plan.Node{Transformer: transformer.Limit(min(n, math.MaxInt-1) + 1)}).Fetch(ctx, options...)
	if err != nil {
		return Preview{}, err
	}
	return Preview{Rows: first.Slice(0, min(n, first.Len())).Trim(), More: first.Len() > n}, nil
}

// readOnly returns the flow without its loads, branches and cursor.
func (f Flow) readOnly() Flow {
	if f.last == nil {
		return f
	}
	node := *f.last
	switch call := node.Transformer.(type) {
	case plan.Rejoin:
		return Flow{call.Fork.Before}.readOnly()
	case increment.Call, increment.Known:
		return Flow{node.Before}.readOnly()
	}
	if node.Loader != nil {
		return Flow{node.Before}.readOnly()
	}
	node.Before, node.Sides = Flow{node.Before}.readOnly().last, nil
	for _, side := range f.last.Sides {
		node.Sides = append(node.Sides, Flow{side}.readOnly().last)
	}
	return Flow{&node}
}

// A Preview is the first rows of a flow. It prints as a table; see [rows.Rows.String] for how values are written.
type Preview struct {
	Rows rows.Rows
	More bool // whether other rows follow
}

// String returns every column, with long values cut short.
func (p Preview) String() string { return p.Fit(0) }

// WriteTo prints the table, fitted to w if that is a terminal.
func (p Preview) WriteTo(w io.Writer) (int64, error) { return table.Write(w, p.Fit) }

// Fit returns the table within a width, for which it cuts long values and then leaves out the
// middle columns. An ellipsis marks both. With a width of 0 it is [Preview.String].
func (p Preview) Fit(width int) string {
	extent := human.Things(int64(p.Rows.Len()), "row")
	if p.More {
		extent = "first " + extent
	}
	return fitRows(p.Rows, extent, width)
}

// fitRows returns a table with a last line that starts with extent.
func fitRows(shown rows.Rows, extent string, width int) string {
	fields := shown.Schema().Fields()
	fitted, hidden := table.Of(fields, shown.Len(), func(i int, name string) (entry.Value, bool) {
		return shown.Row(i).Get(name)
	}).AlignPoints().Fit(width)
	notes := []string{extent}
	if hidden > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d columns", len(fields)-hidden, len(fields)))
	}
	return fitted.String() + table.Wrap("("+strings.Join(notes, ", ")+")", width)
}
