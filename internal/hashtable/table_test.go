package hashtable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

func column(n int, value func() entry.Entry) rows.Column {
	values := make([]entry.Value, n)
	for i := range values {
		values[i] = value().Value
	}
	return rows.ColumnOf(nil, values)
}

// numbering is the model of a table.
type numbering map[string]int32

func (m numbering) ids(c *rows.Column, insert bool) []int32 {
	ids := make([]int32, c.Len)
	for i := range ids {
		if _, ok := m[c.Text(i)]; !ok && insert {
			m[c.Text(i)] = int32(len(m)) + 1
		}
		ids[i] = m[c.Text(i)] - 1
	}
	return ids
}

func TestTableNumbersKeysAsAMapDoes(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		var table Table
		model := numbering{}
		for range 12 {
			c := column(1+r.IntN(2*stride), func() entry.Entry {
				return entry.String("", strings.Repeat("\x00", r.IntN(1+4*int(seed)))+fmt.Sprint(r.IntN(500))[r.IntN(2):])
			})
			hashes, got := Hashes(nil, &c), make([]int32, c.Len)
			if table.Find(&c, hashes, got); !slices.Equal(got, model.ids(&c, false)) {
				t.Fatalf("seed %d: Find gave %v", seed, got)
			}
			before := table.Len()
			added := table.Insert(nil, &c, hashes, got)
			if !slices.Equal(got, model.ids(&c, true)) || len(added) != table.Len()-before {
				t.Fatalf("seed %d: Insert gave %v and added %v", seed, got, added)
			}
			stored := table.Keys()
			for k, at := range added {
				if id := before + k; int(at) != slices.Index(got, int32(id)) || stored.Text(id) != c.Text(int(at)) {
					t.Fatalf("seed %d: key %d is %q, first at %d", seed, id, stored.Text(id), at)
				}
			}
		}
	}
}

// nearTwins are keys of many sizes, among which many differ in one byte or in length alone.
func nearTwins(r *rand.Rand, n int) *rows.Column {
	return new(column(n, func() entry.Entry {
		key := make([]byte, []int{0, 1, 8, 16, 31, 32, 33, 64, 65, 100}[r.IntN(10)])
		if len(key) > 0 {
			key[r.IntN(len(key))] = byte(r.IntN(2))
		}
		return entry.Bytes("", key)
	}))
}

func TestKeysOfOneHashStayApart(t *testing.T) {
	r, model := rand.New(rand.NewPCG(1, 0)), numbering{}
	c, other := nearTwins(r, 300), nearTwins(r, 300)
	table, hashes, got := Sized(c), slices.Repeat([]uint64{math.MaxUint64}, c.Len), make([]int32, c.Len)
	if table.Insert(nil, c, hashes, got); !slices.Equal(got, model.ids(c, true)) {
		t.Errorf("Insert gave %v", got)
	}
	if table.Find(other, hashes, got); !slices.Equal(got, model.ids(other, false)) {
		t.Errorf("Find gave %v", got)
	}
}

func TestLookupsAgreeWithTheirPortableTwins(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var table Table
		c := nearTwins(r, 1+r.IntN(stride))
		table.Insert(nil, c, Hashes(nil, c), make([]int32, c.Len))
		c = nearTwins(r, 1+r.IntN(stride))
		var own, twin lookup
		pick(table.buckets, Hashes(nil, c), &own, table.numberBits(), uint32(table.Len()-1))
		if pickPortably(table.buckets, Hashes(nil, c), &twin, table.numberBits(), uint32(table.Len()-1)); own != twin {
			t.Fatalf("seed %d: picked %v, want %v", seed, own.picked, twin.picked)
		}
		var want []int32
		for k := range c.Len {
			if k%2 == 0 {
				own.picked[k] = r.Int32N(int32(table.Len()))
			}
			if new(table.Keys()).Text(int(own.picked[k])) != c.Text(k) {
				want = append(want, int32(k))
			}
		}
		twin = own
		got := own.open[:confirm(table.data, table.offsets, padded(c), c.Offsets, &own)]
		portable := twin.open[:confirmPortably(table.data, table.offsets, padded(c), c.Offsets, &twin)]
		if !slices.Equal(got, want) || !slices.Equal(portable, want) {
			t.Fatalf("seed %d: open are %v and %v, want %v", seed, got, portable, want)
		}
	}
}

func TestFewNumbersAsATableDoes(t *testing.T) {
	kinds := []func(n int) entry.Entry{
		func(n int) entry.Entry { return entry.Int("", int64(n)<<(n%2*40)-1) },
		func(n int) entry.Entry { return entry.String("", strings.Repeat("\x00", 4*n)) },
		func(n int) entry.Entry { return entry.String("", strings.Repeat("x", 13+n/2)+fmt.Sprint(n)) },
		func(n int) entry.Entry { return entry.Bool("", n%2 == 0) },
		func(n int) entry.Entry { return entry.Float("", []float64{0, math.Copysign(0, -1), math.NaN()}[n%3]) },
		func(n int) entry.Entry {
			return []entry.Entry{entry.Int("", 1), entry.Float("", 1), entry.String("", "1")}[n%3]
		},
	}
	const n = 1000
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var fields []keys.Field
		var columns []rows.Column
		for range r.IntN(3) {
			value, nulls := kinds[r.IntN(len(kinds))], r.IntN(2) == 0
			c := column(n, func() entry.Entry {
				if nulls && r.IntN(5) == 0 {
					return entry.Null("")
				}
				return value(r.IntN(6))
			})
			fields, columns = append(fields, keys.Field{Type: c.Type}), append(columns, c)
		}
		model := numbering{}
		want := model.ids(new(keys.Encode(nil, n, fields, columns)), true)
		if got, count := Few(nil, n, fields, columns); count != len(model) || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %d keys, want %d", seed, count, len(model))
		}
	}
}

func TestFewGivesUpOnManyKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	c := column(1000, func() entry.Entry { return entry.Int("", r.Int64()) })
	if _, count := Few(nil, c.Len, []keys.Field{{Type: c.Type}}, []rows.Column{c}); count != 0 {
		t.Errorf("it numbered %d keys", count)
	}
}

func BenchmarkInsert(b *testing.B) {
	const chunk = 4096
	for _, distinct := range []int{20, 500_000} {
		for _, prefix := range []string{"", "a longer key "} {
			b.Run(fmt.Sprintf("%d keys of %d bytes", distinct, len(prefix)+6), func(b *testing.B) {
				all := column(256*chunk, func() entry.Entry { return entry.String("", fmt.Sprintf("%s%06d", prefix, rand.IntN(distinct))) })
				var table Table
				var arena rows.Arena
				ids, from := make([]int32, chunk), 0
				for b.Loop() {
					arena.Reset()
					c := all.Slice(nil, from, from+chunk)
					table.Insert(&arena, &c, Hashes(&arena, &c), ids)
					from = (from + chunk) % all.Len
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*chunk), "ns/key")
			})
		}
	}
}
