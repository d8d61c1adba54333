package profile

import (
	"maps"
	"math"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/internal/order"
)

// A column holds what has been seen of one column's values.
type column struct {
	name    string
	samples *schedule
	present int64
	kinds   map[entry.Kind]int64
	common  entry.Type

	distinct distinct
	spreads  map[entry.Kind]*spread // by family
	labels   reservoir[label]
	text     extent
}

func newColumn(name string, samples *schedule) *column {
	c := &column{
		name: name, samples: samples, kinds: map[entry.Kind]int64{}, spreads: map[entry.Kind]*spread{},
		labels: reservoir[label]{schedule: samples},
	}
	c.distinct.start(samples.size)
	return c
}

// ceiling is safe to call at any time, also on a column that has not been seen.
func (c *column) ceiling() uint64 {
	if c == nil {
		return math.MaxUint64
	}
	return c.distinct.ceiling.Load()
}

func (c *column) add(d *digest) {
	c.present += int64(d.present)
	for i := range d.variants {
		v := &d.variants[i]
		t := v.values.Type
		if v.values.Len == 0 {
			continue
		}
		c.kinds[t.Kind] += int64(v.values.Len)
		if c.common = unite(c.common, t); v.hashes == nil {
			continue
		}
		c.distinct.add(v)
		if family := familyOf(t.Kind); family == entry.KindNull {
			c.text.add(v)
		} else {
			if c.spreads[family] == nil {
				c.spreads[family] = newSpread(c.samples)
			}
			c.spreads[family].add(v)
		}
		if d.tags == nil {
			c.sample(v, 0, v.values.Len)
		}
	}
	next := make([]int, len(d.variants))
	for _, tag := range d.tags { // a sample follows the order of the rows, whatever their types
		if k := tag - 1; k >= 0 && d.variants[k].hashes != nil {
			c.sample(&d.variants[k], next[k], 1)
			next[k]++
		}
	}
}

// sample offers n values of a variant to their reservoir.
func (c *column) sample(v *variant, from, n int) {
	if s := c.spreads[familyOf(v.values.Type.Kind)]; s != nil {
		s.offer(v, from, n)
	} else if hasLabel(v.values.Type.Kind) {
		c.labels.offer(n, func(i int, old label) label { return old.of(v, from+i) })
	}
}

func (c *column) describe(out *summary.Column) {
	out.Distinct = c.distinct.estimate(out.Count)
	out.Min, out.Max = c.text.min, c.text.max
	if out.Common = c.distinct.mostCommon(); out.Distinct.Approximate {
		out.Common = mostCommonOf(&c.labels)
	}
	var largest *spread
	for _, family := range slices.Sorted(maps.Keys(c.spreads)) {
		if s := c.spreads[family]; largest == nil || s.sample.seen > largest.sample.seen {
			largest = s
		}
	}
	if largest != nil {
		out.Min, out.Max, out.Spread = largest.min, largest.max, largest.summary()
	}
}

// An extent is the least and the greatest of values that can be compared.
type extent struct{ min, max entry.Value }

func (e *extent) add(v *variant) {
	e.min, e.max = further(e.min, v.min, -1), further(e.max, v.max, 1)
}

// further returns the value that lies further in a direction, and of equal ones the earlier.
func further(earlier, later entry.Value, direction int) entry.Value {
	if later.IsNull() {
		return earlier
	}
	if o, _ := order.Compare(later, earlier); earlier.IsNull() || o*direction > 0 {
		return later
	}
	return earlier
}
