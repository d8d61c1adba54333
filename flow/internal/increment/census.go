package increment

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/rows"
)

// A census counts rows in buckets, by a hash of their cursor. Rows that go can only lower a bucket,
// so one that has grown shows a new row, even where more have gone than have come.
type census []int64

const censusBits = 12

func (c *census) count(at ordinal, n int64) {
	if at == none || at == null {
		return
	}
	if *c == nil {
		*c = make(census, 1<<censusBits)
	}
	const goldenRatio = 0x9E3779B97F4A7C15
	(*c)[uint64(at)*goldenRatio>>(64-censusBits)] += n
}

func (c *census) add(other census) {
	if *c == nil {
		*c = slices.Clone(other)
		return
	}
	for i, n := range other {
		(*c)[i] += n
	}
}

// beyond returns how many of its rows cannot be among those of an earlier census.
func (c census) beyond(earlier census) (n int64) {
	for i := range min(len(c), len(earlier)) {
		n += max(c[i]-earlier[i], 0)
	}
	return n
}

// auditing reports whether the run reads the rows below the floor, and is to notice new ones.
func (w *window) auditing() bool {
	return !w.IgnoreLate && !w.tracked() && !slices.ContainsFunc(w.head.Where, func(c rows.Condition) bool { return c.Column == w.Column })
}

// audit fails if rows have come below the floor, and else puts the census in the next position.
// The sighting's marks must be this run's alone.
func (w *window) audit(all sighting, next *position) error {
	if all.Read == nil {
		next.Passed, next.Where = w.last.Passed, w.last.Where
		if all.Floor != w.last.Floor || !w.auditing() {
			next.Passed = nil
		}
		return nil
	}
	next.Passed, next.Where = all.Read, fmt.Sprint(w.head.Where)
	if late := all.Below.beyond(w.last.Passed); late > 0 && next.Where == w.last.Where {
		return fmt.Errorf("new rows (at least %d) have %q below %s, where the overlap begins, and would never be delivered: "+
			"ResetTo a value below them, or give the cursor IgnoreLate to go on without them", late, w.Column, w.last.Floor.value(w.last.Unit))
	}
	for _, m := range all.Marks {
		next.Passed.count(m.at, -1)
	}
	return nil
}
