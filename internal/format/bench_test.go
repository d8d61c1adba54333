package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func words(r *rand.Rand, choices string, n int) string {
	list, picked := strings.Fields(choices), make([]string, n)
	for i := range picked {
		picked[i] = list[r.IntN(len(list))]
	}
	return strings.Join(picked, " ")
}

const english = "leave at the front door please call before delivery fragile gift wrap ring twice"

func order(r *rand.Rand, i int) []entry.Entry {
	customer, note := r.IntN(500_000), entry.String("note", words(r, english, 2+r.IntN(5)))
	switch roll := r.IntN(20); {
	case roll < 4:
		note = entry.Null("note")
	case roll < 7:
		note = entry.String("note", note.Text()+", back gate")
	case roll < 8:
		note = entry.String("note", note.Text()+` "urgent"`)
	}
	return []entry.Entry{
		entry.Int("order_id", 2_000_000+i), entry.Int("customer_id", customer),
		entry.Timestamp("created_at", time.Unix(int64(1735689600+6*i+r.IntN(600)), 0)),
		entry.String("status", words(r, "paid pending shipped refunded", 1)), entry.String("country", words(r, "US GB DE NL IN", 1)),
		entry.String("email", fmt.Sprint("user", customer, "@example.com")), entry.Float("price", float64(100+r.IntN(19_900))/100),
		entry.Int("quantity", 1+r.IntN(12)), entry.Bool("gift", r.IntN(10) == 0), note,
	}
}

func columnsOf(n int, value func(r *rand.Rand, name string, k int) entry.Entry) func(*rand.Rand, int) []entry.Entry {
	return func(r *rand.Rand, _ int) (entries []entry.Entry) {
		for k := range n {
			entries = append(entries, value(r, fmt.Sprint("c", k), k))
		}
		return entries
	}
}

func intFloatOrWord(r *rand.Rand, name string, k int) entry.Entry {
	return []entry.Entry{entry.Int(name, r.IntN(10000)), entry.Float(name, float64(r.IntN(10000))/100), entry.String(name, words(r, english, 1))}[k%3]
}

var benchShapes = []struct {
	name string
	rows int // in a chunk
	row  func(*rand.Rand, int) []entry.Entry
}{
	{"orders", 4096, order},
	{"wide", 512, columnsOf(200, intFloatOrWord)},
	{"quotes", 512, columnsOf(1, func(r *rand.Rand, name string, _ int) entry.Entry {
		return entry.String(name, strings.ReplaceAll(words(r, english+` "dry" now, end.`, 150), ". ", ".\n"))
	})},
	{"unicode", 2048, columnsOf(3, func(r *rand.Rand, name string, _ int) entry.Entry {
		return entry.String(name, words(r, "żółć 東京 привет", 8))
	})},
	{"nulls", 4096, columnsOf(20, func(r *rand.Rand, name string, k int) entry.Entry {
		if r.IntN(10) > 0 {
			return entry.Null(name)
		}
		return intFloatOrWord(r, name, k)
	})},
	{"floats", 4096, columnsOf(5, func(r *rand.Rand, name string, _ int) entry.Entry { return entry.Float(name, r.NormFloat64()*100) })},
	{"shuffled", 4096, func(r *rand.Rand, i int) []entry.Entry {
		entries := order(r, i)
		r.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		return entries
	}},
}

var encoders = []struct {
	name   string
	encode func(*rows.Arena, rows.Rows) []byte
}{
	{"json", func(a *rows.Arena, chunk rows.Rows) []byte { return Objects(a, chunk, "", "\n", nil).Data }},
	{"csv", func(a *rows.Arena, chunk rows.Rows) []byte {
		columns := make([]rows.Column, chunk.Schema().Len())
		for k := range columns {
			columns[k] = *chunk.Column(k)
		}
		return CSV{Separator: ',', LineEnd: "\n"}.Records(a, chunk.Len(), columns)
	}},
}

func generate(t testing.TB, seed uint64, n int, row func(*rand.Rand, int) []entry.Entry) rows.Rows {
	r, list := rand.New(rand.NewPCG(seed, 0)), make([]rows.Row, n)
	for i := range list {
		list[i] = rows.NewRow(row(r, i)...)
	}
	chunk, err := rows.Of(list...)
	if err != nil {
		t.Fatal(err)
	}
	return chunk
}

func TestNoAllocationPerRow(t *testing.T) {
	var a rows.Arena
	for _, shape := range benchShapes {
		chunk := generate(t, 0, 500, shape.row)
		for _, e := range encoders {
			if allocations := testing.AllocsPerRun(5, func() { a.Reset(); e.encode(&a, chunk) }); allocations > 20 {
				t.Errorf("%s as %s: %v allocations for one chunk", shape.name, e.name, allocations)
			}
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, shape := range benchShapes {
		b.Run(shape.name, func(b *testing.B) {
			chunks := make([]rows.Rows, 8) // too many for the branch predictor to learn
			for i := range chunks {
				chunks[i] = generate(b, uint64(i), shape.rows, shape.row)
			}
			for _, e := range encoders {
				b.Run(e.name, func(b *testing.B) {
					var a rows.Arena
					for i := 0; b.Loop(); i++ {
						a.Reset()
						b.SetBytes(int64(len(e.encode(&a, chunks[i%len(chunks)]))))
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.rows), "ns/row")
				})
			}
		})
	}
}
