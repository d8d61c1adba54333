package aggregate

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// mixedSum adds a column of type any, with a sum of its own for each type that comes.
// A group's result has the type that adding its values one by one would give.
type mixedSum struct {
	mean   bool
	groups int
	types  []entry.Type // in the order of their codes, so that rounding is repeatable
	sums   []Accumulator
}

func code(t entry.Type) int { return int(t.Kind)<<8 | int(t.Scale) }

// sumOf returns the sum of the wide type with the given code.
func (s *mixedSum) sumOf(want int) Accumulator {
	k, found := slices.BinarySearchFunc(s.types, want, func(t entry.Type, want int) int { return code(t) - want })
	if !found {
		t := wide(entry.Type{Kind: entry.Kind(want >> 8), Scale: uint8(want)})
		_, newSum := planSum(t, s.mean)
		s.types, s.sums = slices.Insert(s.types, k, t), slices.Insert(s.sums, k, newSum())
		s.sums[k].Grow(s.groups)
	}
	return s.sums[k]
}

func (s *mixedSum) Grow(groups int) {
	s.groups = max(s.groups, groups)
	for _, sum := range s.sums {
		sum.Grow(groups)
	}
}

func (s *mixedSum) Size() (size int) {
	for _, sum := range s.sums {
		size += sum.Size()
	}
	return size
}

func (s *mixedSum) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	switch values.Type.Kind {
	case entry.KindNull:
	case entry.KindAny:
		split := make([][]int32, len(values.Children))
		for tag := range split {
			split[tag] = rows.Alloc[int32](a, values.Children[tag].Len)
		}
		for i, id := range ids {
			split[values.Tags[i]][values.Offsets[i]] = id
		}
		for tag := range split {
			s.Add(a, split[tag], &values.Children[tag])
		}
	default:
		s.sumOf(code(wide(values.Type))).Add(a, ids, values)
	}
}

// States returns a struct with a field for each type, named by its code.
func (s *mixedSum) States(from, to int) rows.Column {
	if len(s.sums) == 0 {
		return rows.Column{Len: to - from}
	}
	c := rows.Column{Type: entry.StructType(), Len: to - from}
	for k, sum := range s.sums {
		c.Type.Fields = append(c.Type.Fields, entry.Field{Name: strconv.Itoa(code(s.types[k])), Type: entry.BytesType})
		c.Children = append(c.Children, sum.States(from, to))
	}
	return c
}

func (s *mixedSum) Merge(a *rows.Arena, ids []int32, states *rows.Column) {
	for k, field := range states.Type.Fields {
		code, _ := strconv.Atoi(field.Name)
		s.sumOf(code).Merge(a, ids, &states.Children[k])
	}
}

func (s *mixedSum) Finish(from, to int, fail rows.Fail) rows.Column {
	if len(s.sums) == 1 {
		return s.sums[0].Finish(from, to, fail)
	}
	values := make([]entry.Value, to-from)
	for i := range values {
		var err error
		if values[i], err = s.result(from + i); err != nil {
			fail(i, err)
		}
	}
	return rows.ColumnOf(nil, values)
}

var errDurationsAndNumbers = errors.New("durations cannot be added to numbers")

func (s *mixedSum) result(group int) (v entry.Value, err error) {
	var floats floatTotal
	var ints exactTotal
	var n int64
	var only Accumulator
	others := 0 // of the types that have values, those that are neither floats nor integers
	for k, sum := range s.sums {
		before := n
		if exact, ok := sum.(*exactSum); !ok {
			floats = sum.(*floatSum).states[group]
			n += floats.count()
		} else if n += exact.states[group].n; s.types[k].Kind == entry.KindInt64 {
			ints = exact.states[group]
		} else if n > before {
			others, only = others+1, sum
		}
		if s.types[k].Kind == entry.KindDuration && n > before && before > 0 {
			return v, errDurationsAndNumbers
		}
	}
	switch {
	case n == 0:
		return v, nil
	case others == 1 && floats.count()+ints.n == 0:
		c := only.Finish(group, group+1, func(_ int, cause error) bool { err = cause; return true })
		return c.Value(0), err
	case others > 0:
		return s.withDecimals(group, floats, n)
	case floats.count() > 0 || s.mean:
		return floatResult(floats.plus(floatTotal{uint64(n - floats.count()), ints.float(1)}), s.mean)
	}
	sum, fits := ints.int64()
	return fitting(entry.Int("", sum).Value, fits)
}

// withDecimals is the result of a group that has decimals beside other numbers.
func (s *mixedSum) withDecimals(group int, floats floatTotal, n int64) (entry.Value, error) {
	total, scale := new(big.Int), uint8(0)
	for k, sum := range s.sums {
		if exact, ok := sum.(*exactSum); ok && exact.states[group].n > 0 {
			total = shifted(total, int(s.types[k].Scale-scale))
			total, scale = total.Add(total, exact.states[group].big()), s.types[k].Scale
		}
	}
	if floats.count() > 0 {
		f, _ := new(big.Float).SetInt(total).Float64()
		return floatResult(floats.plus(floatTotal{uint64(n - floats.count()), f / math.Pow10(int(scale))}), s.mean)
	}
	out := exactType(entry.DecimalType(entry.MaxPrecision, scale), s.mean)
	d, fits := bigQuotient(total, int(out.Scale-scale), divisor(n, s.mean))
	return fitting(entry.Fixed(&out, d.LowBits(), uint64(d.HighBits())), fits)
}

func floatResult(t floatTotal, mean bool) (entry.Value, error) {
	f, fits := t.result(mean)
	return fitting(entry.Float("", f).Value, fits)
}

func fitting(v entry.Value, fits bool) (entry.Value, error) {
	if !fits {
		return entry.Value{}, kernel.ErrOverflow
	}
	return v, nil
}
