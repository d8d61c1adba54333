// Package suite holds what the conformance suites of extractors and loaders share.
package suite

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/rows"
)

// A Case is one check at work. Its methods end the check, not the test, so that the suites
// can themselves be tested with implementations that are broken.
type Case struct {
	T *testing.T
	// Row makes the sample's rows, or is nil.
	Row       func(i int) rows.Row
	Unordered bool

	before goleak.Option
}

// ErrSkipped is what [Case.Run] wraps when the implementation lacks the ability that is checked.
var ErrSkipped = errors.New("skipped")

type ending struct{ error }

// clients are goroutines that belong to the caller's connection pools and test servers.
var clients = []goleak.Option{
	goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
	goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
	goleak.IgnoreAnyFunction("net/http.(*conn).serve"),
}

// Run runs a check, and then looks for goroutines that were started since the last [Case.Ready].
func (c *Case) Run(check func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case ending:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	c.Ready()
	check()
	return goleak.Find(append([]goleak.Option{c.before}, clients...)...)
}

// Report passes the result of [Case.Run] on to the test.
func Report(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, ErrSkipped) {
		t.Skip(err)
	} else if err != nil {
		t.Error(err)
	}
}

// Ready says that the test's own setup is done. The goroutines that run now are not leaks.
func (c *Case) Ready() { c.before = goleak.IgnoreCurrent() }

// Failf ends the check.
func (c *Case) Failf(format string, args ...any) { panic(ending{fmt.Errorf(format, args...)}) }

// Skip ends a check that does not apply.
func (c *Case) Skip(why string) { c.Failf("%w: %s", ErrSkipped, why) }

// Must ends the check if the named call failed.
func (c *Case) Must(call string, err error) {
	if err != nil {
		c.Failf("%s: %w", call, err)
	}
}

// Sample returns the rows numbered from up to, and without, to.
func (c *Case) Sample(from, to int) rows.Rows {
	row := c.Row
	if row == nil {
		row = sampleRow
	}
	list := []rows.Row{row(0)} // gives the columns their types, whichever rows are asked for
	for i := from; i < to; i++ {
		list = append(list, row(i))
	}
	chunk, err := rows.Of(list...)
	c.Must("making the sample", err)
	return chunk.Slice(1, chunk.Len())
}

func sampleRow(i int) rows.Row {
	row := rows.NewRow(entry.Int("id", i), entry.String("name", fmt.Sprintf(`né "%d", <&>`, i)), entry.Float("amount", float64(i)+0.25))
	if i%3 == 1 {
		row = row.With(entry.Null("name"))
	}
	if i%4 == 1 {
		row = row.With(entry.Null("amount"))
	}
	return row
}

// List returns a chunk's rows without their nulls, since a format may not tell a null from a missing key.
func List(chunk rows.Rows) (list []rows.Row) {
	for row := range chunk.All() {
		var kept []entry.Entry
		for _, e := range row.Entries() {
			if !e.IsNull() {
				kept = append(kept, e)
			}
		}
		list = append(list, rows.NewRow(kept...).Clone())
	}
	return list
}

// Same ends the check unless the lists are equal.
func (c *Case) Same(when string, want, got []rows.Row) {
	var options []flowtest.Option
	if c.Unordered {
		options = append(options, flowtest.Unordered())
	}
	wanted, err := rows.Of(want...)
	c.Must(when, err)
	came, err := rows.Of(got...)
	c.Must(when, err)
	if diff := flowtest.Diff(wanted, came, options...); diff != "" {
		c.Failf("%s, the rows differ (-want +got):\n%s", when, strings.TrimSuffix(diff, "\n"))
	}
}

const arenaSize = 128 << 10

// NewArena returns an arena that [Spoil] can overwrite.
func NewArena() *rows.Arena {
	a := new(rows.Arena)
	Spoil(a)
	return a
}

// Spoil overwrites the start of an arena, as the engine's next chunk would, and resets it.
func Spoil(a *rows.Arena) {
	a.Reset()
	rows.Zeroed[byte](a, arenaSize)
	a.Reset()
}
