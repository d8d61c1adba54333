package expr

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A call is one run of a plan. Each operand has n values, or one for every row; at least one has n.
type call struct {
	*frame
	self    *Expr
	sources []*node // of the operands
	n       int
	given   []rows.Column // the operands as they came, for errors
	args    []rows.Column // the operands as the plan wants them
	out     entry.Type
	live    rows.Bitmap // the rows that need a result, or nil for all; the others become null
	owns    bool        // live may be changed
	at      []int32     // each row's position in the frame, if the call has only some
}

func (c *call) isLive(i int) bool { return c.live == nil || c.live.Get(i) }

func (c *call) frameRow(i int) int {
	if c.at != nil {
		return int(c.at[i])
	}
	return i
}

// null makes the result for row i null.
func (c *call) null(i int) {
	if !c.owns {
		c.live, c.owns = kernel.And(c.arena, rows.NewBitmap(c.arena, c.n, true), c.live, c.n), true
	}
	c.live.Clear(i)
}

// fail fails row i, if it is live, and blames the likeliest operand.
func (c *call) fail(i int, err error) {
	if errors.Is(err, kernel.ErrDivisionByZero) {
		c.failOn(len(c.given)-1, i, err)
	} else {
		c.failOn(0, i, err)
	}
}

// failing is [call.fail] as a [rows.Fail].
func (c *call) failing(i int, err error) bool {
	c.fail(i, err)
	return true
}

func (c *call) failOn(k, i int, err error) {
	if !c.isLive(i) {
		return
	}
	c.null(i)
	row, self := c.frameRow(i), *c.self
	if len(c.given) == 0 {
		c.frame.fail(row, self, self, nil, 0, err)
		return
	}
	if c.sources[k].constant != nil {
		k = max(0, slices.IndexFunc(c.sources, func(arg *node) bool { return arg.constant == nil }))
	}
	c.frame.fail(row, self, c.sources[k].source, &c.given[k], i, err)
}

// cast returns operand k in another type, and fails the rows that do not fit it.
func (c *call) cast(k int, to entry.Type) rows.Column {
	arg := kernel.Repeat(c.arena, c.args[k], c.n)
	return cast.Column(c.arena, &arg, to, func(i int, err error) bool {
		c.failOn(k, i, err)
		return true
	})
}

// value returns operand k of row i.
func (c *call) value(k, i int) entry.Value { return c.args[k].Value(kernel.Row(&c.args[k], i)) }
