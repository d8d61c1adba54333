package plan

import (
	"fmt"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A Peek passes its rows on. The run keeps the first N of those that commit, and calls Show as it ends.
// It needs no column and holds back no filter, since what is read only to be shown could fail a row.
type Peek struct {
	N    int
	Show func(site Site, first rows.Rows, total int64, allColumns bool)
}

func (p Peek) String() string { return fmt.Sprintf("Peek(%d)", p.N) }

// Bind implements [transformer.Transformer].
func (p Peek) Bind(in rows.Schema) (transformer.Operator, error) {
	if p.N < 0 {
		return transformer.Operator{}, fmt.Errorf("the number of rows is %d, and cannot be negative", p.N)
	}
	op, err := Rejoin{}.Bind(in)
	op.OneToOne, op.Carries = true, func(column string) (string, bool) { return column, true }
	return op, err
}
