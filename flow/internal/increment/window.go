package increment

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A window is the rows that one run looks at, in one process.
type window struct {
	*Sync
	outset
	last position
	save saver
	head *plan.Stage // the source
	// bound is the last of the source's conditions, if it is asked only for the rows from the floor on.
	bound   []rows.Condition
	counted *count // or nil if late rows go unnoticed
	tally
}

func (w *window) tracked() bool { return w.Next.Source != nil }

// key returns the columns that identify a row, or nil if all do.
func (w *window) key() []string {
	if w.Key == nil && !w.Next.Serial {
		return nil
	}
	return append([]string{w.Column}, w.Key...)
}

// marking reports whether rows are remembered. A tracker knows them itself, but not what changes do not count.
func (w *window) marking() bool { return !w.tracked() || w.key() != nil }

// complete puts the run's own stages in the places that the call holds.
func (w *window) complete(p *plan.Plan) (err error) {
	call, known := p.Stages[w.at], p.Stages[w.at+1]
	call.Node = &plan.Node{Site: call.Site, Loader: recorder{w}}
	known.Node = &plan.Node{Site: known.Site, Transformer: Known{filter{w}}}
	if w.head = call.Inputs[0]; w.tracked() {
		w.head.Node = &plan.Node{Site: w.head.Site}
		w.head.Extractor, err = w.source.(extractor.Tracker).Between(w.Column, w.last.bookmark(), w.Next.bookmark())
	}
	return w.blame(err)
}

func (w *window) ordinalAt(column *rows.Column, i int) (ordinal, unit, error) {
	at, u, err := ordinalOf(column.Value(i))
	switch {
	case err != nil && w.tracked(): // such as an infinite time, which the tracker has judged already
		return null, "", nil
	case err == nil && u != "" && w.last.Unit != "" && u != w.last.Unit:
		err = fmt.Errorf("the cursor holds %s, not %s", w.last.Unit, u)
	}
	return at, u, err
}

// filter drops the rows that earlier runs delivered.
type filter struct{ *window }

func (filter) String() string { return Known{}.String() }

func (f filter) Bind(in rows.Schema) (transformer.Operator, error) {
	// Of rows that are alike in every column, as many are dropped as were delivered: they must be counted in one place.
	counting := f.key() == nil && len(f.last.Marks) > 0
	op := transformer.Operator{
		Schema: in, Pure: true, Parallel: !counting, Positional: counting, Reads: []string{f.Column}, Passes: f.passes,
		Carries: func(column string) (string, bool) { return column, true }, Apply: f.apply,
	}
	op.Reads = append(op.Reads, f.Key...)
	return op, nil
}

func (w *window) passes(wanted rows.ColumnSet) rows.ColumnSet {
	if w.marking() && w.key() == nil {
		return rows.ColumnSet{}
	}
	return wanted
}

func (f filter) apply(_ context.Context, in rows.Rows, out transformer.Output) error {
	if !f.marking() {
		return out.Emit(in)
	}
	column, keep := in.ColumnOrNull(f.Column), rows.NewBitmap(in.Arena(), in.Len(), false)
	var doubted []int32
	var ordinals []ordinal
	for i := range in.Len() {
		at, _, err := f.ordinalAt(&column, i)
		if err != nil {
			if out.Fail(i, &rows.ValueError{Column: f.Column, Text: column.Value(i).Clone().String(), Err: err}) {
				continue
			}
			break
		}
		if at < f.last.Floor {
			continue
		}
		if above := f.last.Marks.from(at); len(above) > 0 && above[0].at == at {
			doubted, ordinals = append(doubted, int32(i)), append(ordinals, at)
		} else {
			keep.Set(i)
		}
	}
	if doubted != nil {
		for k, hash := range f.hashes(in.Take(doubted), f.compared()) {
			if !f.delivered(mark{ordinals[k], hash}) {
				keep.Set(int(doubted[k]))
			}
		}
	}
	return out.Emit(in.Filter(keep))
}

func (f filter) delivered(m mark) bool {
	first, found := slices.BinarySearchFunc(f.last.Marks, m, mark.compare)
	if f.key() != nil {
		return found
	} else if !found {
		f.unknown[m.at] = true
		return false
	}
	next := first + f.met[first]
	f.met[first]++
	return next < len(f.last.Marks) && f.last.Marks[next] == m
}

// floorOf returns the ordinal below which no row will be written after one that has the given cursor.
// A time still to come says nothing: one mistyped year must not carry the cursor past every later row.
func (w *window) floorOf(at ordinal, u unit) ordinal {
	switch {
	case w.tracked():
		return w.Next.Floor
	case u == numbers:
		return at.minus(w.OverlapBy)
	case u == "" || at > ordinal(w.Now.UnixMicro()):
		return none
	case at%day == 0: // it may be a date, and the overlap must reach those of the day before
		return at.minus(w.Overlap.Microseconds()).down(day)
	}
	return at.minus(w.Overlap.Microseconds())
}
