package flow

import (
	"fmt"
	"io"
	"os"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/table"
	"github.com/rowmill/rowmill/rows"
)

// Peek passes the rows on, and prints the first n and the number of all to standard error. It prints
// once, when the run ends, whether that has failed or has started over. It reads no row that the flow
// would not need, though it needs every column. It sees only what this process runs.
func (f Flow) Peek(n int) Flow { return f.then(peek(os.Stderr, n)) }

// PeekTo is [Flow.Peek] for any writer. A failure to write does not fail the run.
func (f Flow) PeekTo(w io.Writer, n int) Flow { return f.then(peek(w, n)) }

func peek(w io.Writer, n int) plan.Node {
	if w == nil {
		return plan.Node{}
	}
	return plan.Node{Transformer: plan.Peek{N: n, Show: func(site plan.Site, first rows.Rows, total int64) {
		extent := table.Count(total, "row")
		if total > int64(first.Len()) {
			extent = fmt.Sprintf("first %d of %s", first.Len(), extent)
		}
		fmt.Fprintln(w, fitRows(first, fmt.Sprintf("%s at %s", extent, site), table.WidthOf(w)))
	}}}
}
