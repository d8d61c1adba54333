package aggregate

import "github.com/rowmill/rowmill/internal/opcode"

// A Combiner is an accumulator whose states do not grow with their values, and can be built from each other.
type Combiner interface {
	Accumulator
	// Combine sets group into[i] to the values of earlier[i] and then those of later[i], for each i in turn.
	Combine(into, earlier, later []int32)
	// Reset drops all groups, and keeps their memory for the next.
	Reset()
}

func (f *fixed[S]) Reset() { f.states = f.states[:0] }

func (p *pickValue) Reset() { p.states, p.held = p.states[:0], 0 }

func (s *mixedSum) Reset() { *s = mixedSum{mean: s.mean} }

func combine[S any](states []S, into, earlier, later []int32, both func(earlier, later S) S) {
	for i, id := range into {
		states[id] = both(states[earlier[i]], states[later[i]])
	}
}

func (c *count) Combine(into, earlier, later []int32) {
	combine(c.states, into, earlier, later, func(m, n int64) int64 { return m + n })
}

func (s *floatSum) Combine(into, earlier, later []int32) {
	combine(s.states, into, earlier, later, floatTotal.plus)
}

func (s *exactSum) Combine(into, earlier, later []int32) {
	combine(s.states, into, earlier, later, func(t, u exactTotal) exactTotal {
		t.add(u.n, u.low, u.mid, u.high)
		return t
	})
}

func (s *mixedSum) Combine(into, earlier, later []int32) {
	for _, sum := range s.sums {
		sum.(Combiner).Combine(into, earlier, later)
	}
}

func (v *variance) Combine(into, earlier, later []int32) {
	combine(v.states, into, earlier, later, moments.plus)
}

func (p *pickNumber[T]) Combine(into, earlier, later []int32) {
	least, greatest, last := p.rule == opcode.Min, p.rule == opcode.Max, p.rule == opcode.Last
	combine(p.states, into, earlier, later, func(s, t picked[T]) picked[T] {
		if !s.set || t.set && (last || least && before(t.value, s.value) || greatest && before(s.value, t.value)) {
			return t
		}
		return s
	})
}

func (p *pickValue) Combine(into, earlier, later []int32) {
	least, greatest, last := p.rule == opcode.Min, p.rule == opcode.Max, p.rule == opcode.Last
	combine(p.states, into, earlier, later, func(s, t candidate) candidate {
		if s.value.IsNull() || !t.value.IsNull() && (last || least && compare(t.value, s.value) < 0 || greatest && compare(t.value, s.value) > 0) {
			return t
		}
		return s
	})
}
