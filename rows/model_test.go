package rows

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
)

const valueSorts = 16

func randomValue(r *rand.Rand, sort, depth int) entry.Value {
	if r.IntN(5) == 0 {
		return entry.Value{}
	}
	if sort < 0 {
		sort = r.IntN(valueSorts)
	}
	inner := func() entry.Value { return randomValue(r, r.IntN(3)-1, depth+1) }
	now := time.Unix(r.Int64N(1e9), r.Int64N(2))
	scalars := []any{
		r.Int64(), strings.Repeat("é", r.IntN(30)), r.IntN(2) == 0, int8(r.Int()), uint16(r.Int()), r.Float32(), now,
		[16]byte{byte(r.Int()), 15: 1}, json.RawMessage(`{"a":1}`), []byte{255}, entry.Dec{Scale: 2},
		entry.Date("", now).Value, entry.Time("", time.Hour).Value,
	}
	switch {
	case sort < len(scalars) || depth > 2:
		v, _ := ValueOf(scalars[sort%len(scalars)])
		return v
	case sort == len(scalars):
		return entry.List("", []entry.Value{inner(), inner()}[:r.IntN(3)]...).Value
	case sort == len(scalars)+1:
		return entry.Map("", []entry.Entry{{Name: "k", Value: inner()}}[:r.IntN(2)]...).Value
	}
	return entry.Struct("", entry.Entry{Name: "x", Value: inner()}, entry.Entry{Name: "y", Value: inner()}).Value
}

func randomValues(r *rand.Rand) []entry.Value {
	values, sort := make([]entry.Value, r.IntN(30)), max(-1, r.IntN(valueSorts+4)-4)
	for i := range values {
		values[i] = randomValue(r, sort, 0)
	}
	return values
}

func eachSeed(t *testing.T, test func(t *testing.T, r *rand.Rand)) {
	for seed := range uint64(500) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) }) {
			return
		}
	}
}

func TestColumnsFollowTheModel(t *testing.T) {
	var arena Arena
	eachSeed(t, func(t *testing.T, r *rand.Rand) {
		arena.Reset()
		a := []*Arena{nil, &arena}[r.IntN(2)]
		model := randomValues(r)
		c := ColumnOf(a, model)
		for range 8 {
			op := r.IntN(5)
			switch op {
			case 0:
				from := r.IntN(c.Len + 1)
				to := from + r.IntN(c.Len-from+1)
				c, model = c.Slice(a, from, to), model[from:to]
			case 1, 2: // the second also takes nulls
				at, taken := make([]int32, c.Len), make([]entry.Value, c.Len)
				for i := range at {
					if at[i] = int32(r.IntN(c.Len+op-1) - op + 1); at[i] >= 0 {
						taken[i] = model[at[i]]
					}
				}
				if model = taken; op == 1 {
					c = c.Take(a, at)
				} else {
					c = c.TakeOrNull(a, at)
				}
			case 3:
				more := randomValues(r)
				c, model = ConcatColumns(a, []Column{c, ColumnOf(a, more)}), slices.Concat(model, more)
			case 4:
				from := r.IntN(c.Len + 1)
				back, err := FromRecord(New(nil, c.Len, []string{"c"}, []Column{c}).RecordBatch().NewSlice(int64(from), int64(c.Len)))
				if err != nil {
					t.Fatal(err)
				}
				c, model = *back.Column(0), model[from:]
			}
			got := make([]entry.Value, c.Len)
			for i := range got {
				got[i] = c.Value(i)
			}
			if !slices.EqualFunc(got, model, entry.Value.Equal) {
				t.Fatalf("operation %d:\n got %v\nwant %v", op, got, model)
			}
		}
	})
}

func TestRowsFollowTheModel(t *testing.T) {
	eachSeed(t, func(t *testing.T, r *rand.Rand) {
		name := func() string { return string(rune('a' + r.IntN(4))) }
		edit := func(row Row) Row {
			for range r.IntN(4) {
				row = row.With(entry.Entry{Name: name(), Value: randomValue(r, r.IntN(3)-1, 0)})
			}
			return row.Without([]string{name()}[:r.IntN(2)]...)
		}
		var chunk Rows
		var model []Row // detached, so they owe nothing to a chunk
		for range 8 {
			var err error
			op, key := r.IntN(7), name()
			switch op {
			case 0, 1:
				more := []Row{edit(Row{}), edit(Row{}), edit(Row{})}[:r.IntN(4)]
				other, _ := Of(more...)
				chunk, err = Concat(chunk, other)
				model = append(model, more...)
			case 2:
				list := slices.Collect(chunk.All())
				for i := range list {
					list[i] = edit(list[i])
					model[i] = list[i].Clone()
				}
				chunk, err = Of(list...)
			case 3:
				chunk = chunk.Keep(func(name string) bool { return name != key })
				for i := range model {
					model[i] = model[i].Without(key)
				}
			case 4:
				chunk = chunk.Select("c", "a")
				for i, old := range model {
					model[i] = Row{}
					for _, name := range []string{"c", "a"} {
						if v, ok := old.Get(name); ok {
							model[i] = model[i].With(entry.Entry{Name: name, Value: v})
						}
					}
				}
			case 5:
				chunk = chunk.With(key, Column{Len: chunk.Len()})
				for i := range model {
					model[i] = model[i].With(entry.Null(key))
				}
			case 6:
				from := r.IntN(chunk.Len()/2 + 1)
				chunk, err = FromRecord(chunk.Slice(from, chunk.Len()).RecordBatch())
				model = model[from:]
			}
			if got := slices.Collect(chunk.All()); err != nil || !slices.EqualFunc(got, model, Row.Equal) {
				t.Fatalf("operation %d: %v\n got %v\nwant %v", op, err, got, model)
			}
		}
		var schema Schema
		saved, _ := json.Marshal(chunk.Schema())
		if err := json.Unmarshal(saved, &schema); err != nil || !schema.Equal(chunk.Schema()) {
			t.Fatalf("%s read back as %v, %v", saved, schema, err)
		}
	})
}

func BenchmarkWithAndBuilder(b *testing.B) {
	chunk, _ := FromStructs(make([]struct{ A, B int }, 4096))
	for b.Loop() {
		var builder Builder
		for row := range chunk.All() {
			_ = builder.Append(row.With(entry.String("by", "go")))
		}
		builder.Rows()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*chunk.Len()), "ns/row")
}
