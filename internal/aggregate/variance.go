package aggregate

import (
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// moments are updated as Welford and Chan have it, which stays accurate far from zero.
// squares is NaN once a value was not finite, and otherwise infinite once it has overflowed.
type moments struct{ n, mean, squares float64 }

func (m moments) plus(other moments) moments {
	if m.n == 0 {
		return other
	} else if other.n == 0 {
		return m
	}
	n, distance := m.n+other.n, other.mean-m.mean
	squares := m.squares + other.squares + distance*distance*m.n*other.n/n
	return moments{n, m.mean + distance*other.n/n, orOverflow(squares, m.squares+other.squares)}
}

// orOverflow returns new squares if they are finite. Otherwise inputs is NaN if a value was to blame.
func orOverflow(squares, inputs float64) float64 {
	if isFinite(squares) {
		return squares
	}
	return inputs + math.Inf(1)
}

type variance struct {
	fixed[moments]
	root bool
}

func (v *variance) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	ids, values = present(a, ids, values)
	floats := rows.Values[float64](values)
	if len(v.states) == 1 && v.states[0].addFinite(floats) {
		return
	}
	for i, f := range floats {
		m := &v.states[ids[i]]
		m.n++
		distance := f - m.mean
		m.mean += distance / m.n
		m.squares = orOverflow(m.squares+distance*(f-m.mean), m.squares+0*f)
	}
}

func (v *variance) Merge(_ *rows.Arena, ids []int32, states *rows.Column) {
	for i, other := range v.read(states) {
		v.states[ids[i]] = v.states[ids[i]].plus(other)
	}
}

func (v *variance) Finish(from, to int, fail rows.Fail) rows.Column {
	return results(entry.Float64Type, to-from, func(i int) (float64, bool) {
		m := v.states[from+i]
		f := m.squares / (m.n - 1)
		if v.root {
			f = math.Sqrt(f)
		}
		return f, m.n > 1 && check(!math.IsInf(m.squares, 0), i, fail)
	})
}
