package aggregate

import (
	"bytes"
	"math"
	"math/rand/v2"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// An Evicter is an accumulator that can do without holding its values, if it gets them back sorted.
// Once it has evicted any, it must evict the last and recall them all before Finish, and has no States.
type Evicter interface {
	// Evictable is the part of the size that Evict would free.
	Evictable() int
	// Evict forgets the values. It hands them to keep, each with a key of its group and itself.
	Evict(keep func(values rows.Rows, keys rows.Column) error) error
	// Recall takes the next of the evicted values, in order of key.
	Recall(values rows.Rows, keys *rows.Column)
}

// The columns of evicted values.
const (
	groupColumn = "group"
	valueColumn = "value"
)

// evict hands out the log: the groups, and the values too if they are needed beyond their keys.
func (l *lists) evict(withValues bool, keep func(rows.Rows, rows.Column) error) error {
	log, fields := l.log, []keys.Field{{Type: entry.Int32Type}, {Type: l.item}}
	clear(l.counts)
	*l = lists{item: l.item, distinct: l.distinct, counts: l.counts}
	for _, part := range log {
		const step = 4096
		all := rows.New(nil, len(part.ids), []string{groupColumn, valueColumn}, []rows.Column{rows.FixedColumn(entry.Int32Type, part.ids, nil), part.values})
		for from := 0; from < all.Len(); from += step {
			chunk := all.Slice(from, min(from+step, all.Len()))
			encoded := keys.Encode(nil, chunk.Len(), fields, []rows.Column{*chunk.Column(0), *chunk.Column(1)})
			if !withValues {
				chunk = chunk.Select(groupColumn)
			}
			if err := keep(chunk, encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

func groupsOf(evicted rows.Rows) []int32 {
	return rows.Values[int32](new(evicted.ColumnOrNull(groupColumn)))
}

type countDistinct struct {
	lists
	recalled []int64
	last     []byte
}

func (c *countDistinct) Evictable() int { return c.valuesSize() }

func (c *countDistinct) Evict(keep func(rows.Rows, rows.Column) error) error {
	c.recalled = grow.To(c.recalled, len(c.counts))
	return c.evict(false, keep)
}

func (c *countDistinct) Recall(values rows.Rows, keys *rows.Column) {
	for i, id := range groupsOf(values) {
		if key := keys.Bytes(i); !bytes.Equal(key, c.last) {
			c.recalled[id]++
			c.last = append(c.last[:0], key...)
		}
	}
}

func (c *countDistinct) Finish(from, to int, _ rows.Fail) rows.Column {
	return results(entry.Int64Type, to-from, func(i int) (int64, bool) {
		if c.recalled != nil {
			return c.recalled[from+i], true
		}
		return int64(c.counts[from+i]), true
	})
}

type quantile struct {
	lists
	fraction float64
	evicted  []bracket
}

// A bracket is the two values on either side of a quantile.
type bracket struct {
	n, recalled int64
	low, high   float64
}

// rank returns how many of n values come before the low one, and how far it is on to the high one.
func (q *quantile) rank(n int64) (int64, float64) {
	whole, part := math.Modf(q.fraction * float64(n-1))
	return int64(whole), part
}

func (q *quantile) Evictable() int { return q.valuesSize() }

func (q *quantile) Evict(keep func(rows.Rows, rows.Column) error) error {
	q.evicted = grow.To(q.evicted, len(q.counts))
	for id, n := range q.counts {
		q.evicted[id].n += int64(n)
	}
	return q.evict(true, keep)
}

func (q *quantile) Recall(values rows.Rows, _ *rows.Column) {
	floats := rows.Values[float64](new(values.ColumnOrNull(valueColumn)))
	for i, id := range groupsOf(values) {
		b := &q.evicted[id]
		switch rank, _ := q.rank(b.n); b.recalled {
		case rank:
			b.low = floats[i]
		case rank + 1:
			b.high = floats[i]
		}
		b.recalled++
	}
}

func (q *quantile) Finish(from, to int, _ rows.Fail) rows.Column {
	grouped := q.States(from, to)
	floats := rows.Values[float64](&grouped.Children[0])
	return results(entry.Float64Type, to-from, func(i int) (float64, bool) {
		b := q.bracket(floats[grouped.Offsets[i]:grouped.Offsets[i+1]])
		if q.evicted != nil {
			b = q.evicted[from+i]
		}
		_, part := q.rank(b.n)
		switch span := b.high - b.low; {
		case part == 0 || b.low == b.high:
			return b.low + 0, b.n > 0 // either zero gives 0
		case math.IsInf(span, 0):
			return b.low*(1-part) + b.high*part, b.n > 0
		default:
			return b.low + span*part, b.n > 0
		}
	})
}

// bracket reorders the values, which means nothing to a quantile.
func (q *quantile) bracket(values []float64) bracket {
	b := bracket{n: int64(len(values)), high: math.NaN()}
	if b.n > 0 {
		rank, _ := q.rank(b.n)
		b.low = nth(values, int(rank))
		for _, f := range values[rank+1:] {
			if before(f, b.high) {
				b.high = f
			}
		}
	}
	return b
}

// nth moves the value of rank k to its place, with none greater before it and none less behind.
func nth(values []float64, k int) float64 {
	left := values[:moveAhead(values, func(f float64) bool { return !math.IsNaN(f) })]
	for at := k; at < len(left); {
		pivot := left[rand.IntN(len(left))] //nolint:gosec // any pivot gives the same answer
		if less := moveAhead(left, func(f float64) bool { return f < pivot }); at < less {
			left = left[:less]
		} else if less > 0 {
			left, at = left[less:], at-less
		} else if equal := moveAhead(left, func(f float64) bool { return f <= pivot }); at < equal {
			break
		} else {
			left, at = left[equal:], at-equal
		}
	}
	return values[k]
}

// moveAhead puts the chosen values first and counts them, with no branch to mispredict.
func moveAhead(values []float64, chosen func(float64) bool) (n int) {
	for i, f := range values {
		values[i], values[n] = values[n], f
		n += int(kernel.Bit(chosen(f)))
	}
	return n
}
