package profile

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// A digest is one column of one chunk, taken apart by type.
type digest struct {
	present  int
	variants []variant
	tags     []int32 // the variant of each row, if there are several; they count from 1, and 0 is null
}

// A variant is the values of one type, without nulls.
type variant struct {
	values rows.Column
	hashes []uint64
	counts []tally // of the hashes that may be among the lowest

	min, max entry.Value
	// Of numbers and times:
	points       []float64
	notFinite    int
	mean, spread rows.Column // the aggregates' states
}

func newDigest(a *rows.Arena, c *rows.Column, present int) digest {
	d := digest{present: present}
	if c.Valid == nil && c.Type.Kind != entry.KindAny && c.Type.Kind != entry.KindNull {
		d.variants = []variant{{values: *c}}
		return d
	}
	tags, variants := c.Variants(a)
	for _, values := range variants[1:] {
		d.variants = append(d.variants, variant{values: values})
	}
	if len(d.variants) > 1 {
		d.tags = tags
	}
	return d
}

// measure prepares all that a description needs. No hash above ceiling matters to the distinct values.
func (d *digest) measure(a *rows.Arena, declared entry.Type, ceiling uint64) (err error) {
	for i := range d.variants {
		v := &d.variants[i]
		if v.values.Len == 0 {
			continue
		}
		v.hashes = hashes(a, &v.values, declared)
		if ceiling == math.MaxUint64 {
			v.counts = countHashes(a, v.hashes)
		} else {
			v.counts = lowHashes(a, v.hashes, ceiling)
		}
		switch kind := v.values.Type.Kind; {
		case familyOf(kind) != entry.KindNull:
			err = v.measurePoints(a)
		case kind == entry.KindString && ceiling == math.MaxUint64: // the tallies have every value
			firsts := rows.Alloc[int32](a, len(v.counts))
			for k, t := range v.counts {
				firsts[k] = t.first
			}
			err = v.measureRange(a, v.values.Take(a, firsts))
		case kind == entry.KindString:
			err = v.measureRange(a, v.values)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hashes are equal for the values that GroupBy takes for equal.
func hashes(a *rows.Arena, values *rows.Column, declared entry.Type) []uint64 {
	out, kind := rows.Alloc[uint64](a, values.Len), values.Type.Kind
	var salt uint64
	switch typed := declared.Kind == kind; {
	case typed && kind == entry.KindFloat64:
		for i, f := range rows.Values[float64](values) {
			if out[i] = scramble(math.Float64bits(f + 0)); math.IsNaN(f) { // either zero gives 0
				out[i] = scramble(math.Float64bits(math.NaN()))
			}
		}
		return out
	case typed && kind.Width() == 8:
		for i, word := range rows.Values[uint64](values) {
			out[i] = scramble(word)
		}
		return out
	case typed && kind == entry.KindBool:
		for i := range out {
			out[i] = scramble(uint64(values.Data[i>>3] >> (i & 7) & 1))
		}
		return out
	case kind != entry.KindString:
		values, salt = new(keys.Encode(a, values.Len, []keys.Field{{Type: declared}}, []rows.Column{*values})), 1
	}
	for i := range out {
		out[i] = xxh3.Hash(values.Bytes(i)) ^ salt
	}
	return out
}

// scramble is the mixing step of SplitMix64, which gives each word a hash of its own.
func scramble(word uint64) uint64 {
	word *= 0x9e3779b97f4a7c15
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}

func (v *variant) measurePoints(a *rows.Arena) error {
	v.points = points(a, &v.values)
	finite, floats := v.values, rows.FixedColumn(entry.Float64Type, v.points, nil)
	if finite.Type.Kind.IsFloat() {
		at := rows.Alloc[int32](a, len(v.points))[:0]
		for i, f := range v.points {
			if isFinite(f) {
				at = append(at, int32(i))
			}
		}
		if v.notFinite = len(v.points) - len(at); v.notFinite > 0 {
			finite, floats = finite.Take(a, at), floats.Take(a, at)
		}
	}
	group := rows.Zeroed[int32](a, floats.Len)
	v.mean, v.spread = reduce(a, meanOf, group, &floats).States(0, 1), reduce(a, stdDevOf, group, &floats).States(0, 1)
	return v.measureRange(a, finite)
}

func (v *variant) measureRange(a *rows.Arena, values rows.Column) error {
	group := rows.Zeroed[int32](a, values.Len)
	for _, end := range []struct {
		of   expr.Aggregate
		into *entry.Value
	}{{argument.Min(), &v.min}, {argument.Max(), &v.max}} {
		bound, err := bind(end.of, values.Type)
		if err != nil {
			return err
		}
		*end.into = result(reduce(a, bound, group, &values))
	}
	return nil
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

const argumentName = "value"

var (
	argument    = expr.Col(argumentName)
	meanOf, _   = bind(argument.Mean(), entry.Float64Type)
	stdDevOf, _ = bind(argument.StdDev(), entry.Float64Type)
)

func bind(of expr.Aggregate, t entry.Type) (aggregate.Bound, error) {
	return aggregate.Bind(of, rows.NewSchema(entry.Field{Name: argumentName, Type: t}))
}

// single returns an accumulator of one group.
func single(b aggregate.Bound) aggregate.Accumulator {
	accumulator := b.New()
	accumulator.Grow(1)
	return accumulator
}

func reduce(a *rows.Arena, b aggregate.Bound, group []int32, values *rows.Column) aggregate.Accumulator {
	accumulator := single(b)
	accumulator.Add(a, group, values)
	return accumulator
}

// result is null where it overflows.
func result(accumulator aggregate.Accumulator) entry.Value {
	results := accumulator.Finish(0, 1, func(int, error) bool { return true })
	return results.Value(0)
}
