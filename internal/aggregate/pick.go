package aggregate

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/internal/order"
	"github.com/rowmill/rowmill/rows"
)

// newPick returns an accumulator that keeps one of a group's values, which is also its state.
// Of equal values, Min and Max keep the first.
func newPick(t entry.Type, rule opcode.Aggregate) Accumulator {
	switch kind := t.Kind; {
	case kind == entry.KindFloat64:
		return &pickNumber[float64]{of: t, rule: rule}
	case kind == entry.KindInt32 || kind == entry.KindDate:
		return &pickNumber[int32]{of: t, rule: rule}
	case kind.Width() == 8 && kind != entry.KindUint64:
		return &pickNumber[int64]{of: t, rule: rule}
	}
	return &pickValue{of: t, rule: rule}
}

// before is x < y, where NaN is greatest.
func before[T cmp.Ordered](x, y T) bool { return x < y || y != y && x == x } //nolint:gocritic // tests for NaN

type picked[T any] struct {
	value T
	set   bool
}

type pickNumber[T int32 | int64 | float64] struct {
	fixed[picked[T]]
	of   entry.Type
	rule opcode.Aggregate
}

func (p *pickNumber[T]) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	ids, values = present(a, ids, values)
	states, numbers := p.states, rows.Values[T](values)
	if len(states) == 1 {
		numbers = extremeNumber(numbers, p.rule)
	}
	least, greatest, last := p.rule == opcode.Min, p.rule == opcode.Max, p.rule == opcode.Last
	for i, v := range numbers {
		if s := &states[ids[i]]; !s.set || last || least && before(v, s.value) || greatest && before(s.value, v) {
			*s = picked[T]{v, true}
		}
	}
}

func (p *pickNumber[T]) Merge(a *rows.Arena, ids []int32, states *rows.Column) { p.Add(a, ids, states) }

func (p *pickNumber[T]) States(from, to int) rows.Column {
	return results(p.of, to-from, func(i int) (T, bool) { return p.states[from+i].value, p.states[from+i].set })
}

func (p *pickNumber[T]) Finish(from, to int, _ rows.Fail) rows.Column { return p.States(from, to) }

type candidate struct {
	value entry.Value
	near  float64 // a number's nearest float, which settles most comparisons
	fresh bool    // the value still shares the memory of the column in hand
}

// pickValue serves every type.
type pickValue struct {
	of     entry.Type
	rule   opcode.Aggregate
	states []candidate
	held   int
}

func (p *pickValue) Grow(groups int) { p.states = grow.To(p.states, groups) }

func (p *pickValue) Size() int { return grow.Size(p.states) + p.held }

func (p *pickValue) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	changed := rows.Alloc[int32](a, len(ids))[:0]
	set := func(i int, v entry.Value) {
		s := &p.states[ids[i]]
		if !s.fresh {
			p.held, changed = p.held-weight(s.value), append(changed, ids[i])
		}
		s.value, s.fresh = v, true
	}
	switch p.rule {
	case opcode.First:
		for i, id := range ids {
			if p.states[id].value.IsNull() && !values.IsNull(i) {
				set(i, values.Value(i))
			}
		}
	case opcode.Last:
		for i := len(ids) - 1; i >= 0; i-- {
			if !p.states[ids[i]].fresh && !values.IsNull(i) {
				set(i, values.Value(i))
			}
		}
	default:
		p.addExtremes(a, ids, values, set)
	}
	for _, id := range changed {
		s := &p.states[id]
		s.value, s.fresh = s.value.Clone(), false
		p.held += weight(s.value)
	}
}

func (p *pickValue) addExtremes(a *rows.Arena, ids []int32, values *rows.Column, set func(int, entry.Value)) {
	sign := 1
	if p.rule == opcode.Min {
		sign = -1
	}
	if len(p.states) == 1 && values.Type.Kind.IsBinary() {
		if i, kept := extremeText(values, sign), p.states[0].value; i >= 0 && (kept.IsNull() || sign*compare(values.Value(i), kept) > 0) {
			set(i, values.Value(i))
		}
		return
	}
	var near []float64
	if kind := values.Type.Kind; kind.IsNumber() || kind == entry.KindAny {
		near = rows.Values[float64](new(NearestFloats(a, values)))
	}
	for i, id := range ids {
		s, kind := &p.states[id], values.Type.Kind
		if kind == entry.KindAny {
			kind = values.Children[values.Tags[i]].Type.Kind
		}
		switch kept := s.value.Kind(); {
		case values.IsNull(i):
		case kind.IsNumber() && kept.IsNumber() && float64(sign)*(near[i]-s.near) < 0:
		case kept.IsBinary() && kept == values.Type.Kind && sign*strings.Compare(values.Text(i), s.value.Text()) <= 0:
		default:
			if v := values.Value(i); kept == entry.KindNull || sign*compare(v, s.value) > 0 {
				if set(i, v); near != nil {
					s.near = near[i]
				}
			}
		}
	}
}

// compare orders any two values as a sort does.
func compare(v, w entry.Value) int {
	if difference, ok := order.Compare(v, w); ok {
		return difference
	}
	both := keys.Encode(nil, 2, []keys.Field{{Type: entry.AnyType}}, []rows.Column{rows.ColumnOf(nil, []entry.Value{v, w})})
	return bytes.Compare(both.Bytes(0), both.Bytes(1))
}

// weight is about the bytes that a value refers to.
func weight(v entry.Value) int {
	size := len(v.Text()) + grow.Size(v.Items())
	for _, item := range v.Items() {
		size += weight(item)
	}
	return size
}

func (p *pickValue) Merge(a *rows.Arena, ids []int32, states *rows.Column) { p.Add(a, ids, states) }

func (p *pickValue) States(from, to int) rows.Column {
	values := make([]entry.Value, to-from)
	for i := range values {
		values[i] = p.states[from+i].value
	}
	return convert(nil, new(rows.ColumnOf(nil, values)), p.of)
}

func (p *pickValue) Finish(from, to int, _ rows.Fail) rows.Column { return p.States(from, to) }
