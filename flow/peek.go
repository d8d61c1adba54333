package flow

import (
	"fmt"
	"io"
	"os"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/human"
	"github.com/rowmill/rowmill/internal/table"
	"github.com/rowmill/rowmill/rows"
)

// Peek passes the rows on, and prints the first n and the number of all to standard error. It prints
// once, when the run ends, whether that has failed or has started over. It sees only what this process runs.
//
// It changes nothing of what the run reads. So it shows only the columns that later calls use, and not
// the rows that a source leaves out for a later filter. For all of them, use [Flow.Show].
func (f Flow) Peek(n int) Flow { return f.then(peek(os.Stderr, n)) }

// PeekTo is [Flow.Peek] for any writer. A failure to write does not fail the run.
func (f Flow) PeekTo(w io.Writer, n int) Flow { return f.then(peek(w, n)) }

func peek(w io.Writer, n int) plan.Node {
	if w == nil {
		return plan.Node{}
	}
	return plan.Node{Transformer: plan.Peek{N: n, Show: func(site plan.Site, first rows.Rows, total int64, allColumns bool) {
		extent := human.Things(total, "row")
		if total > int64(first.Len()) {
			extent = fmt.Sprintf("first %d of %s", first.Len(), extent)
		}
		if extent += " at " + site.String(); !allColumns {
			extent += ", without unused columns"
		}
		fmt.Fprintln(w, fitRows(first, extent, table.WidthOf(w)))
	}}}
}
