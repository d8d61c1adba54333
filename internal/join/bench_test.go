package join_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// generated is a source of n rows: the key k, its copy under the side's name, and some text.
type generated struct {
	side  string
	n     int
	width int
	key   func(row int) int
}

func (g generated) String() string { return g.side }

func (g generated) Open(context.Context, []byte) (extractor.Source, error) {
	next := 0
	return barrier.Results(g.side, g.chunk(nil, 0, 0).Schema(), func(context.Context) (barrier.Batch, error) {
		first, n := next, min(4096, g.n-next)
		if next += n; n == 0 {
			return barrier.Batch{}, io.EOF
		}
		return barrier.Batch{Len: n, Build: func(a, _ *rows.Arena) (rows.Rows, error) { return g.chunk(a, first, n), nil }}, nil
	}), nil
}

func (g generated) chunk(a *rows.Arena, first, n int) rows.Rows {
	keys := rows.Alloc[int64](a, n)
	text := rows.Column{Type: entry.StringType, Len: n, Data: rows.Zeroed[byte](a, n*g.width), Offsets: rows.Zeroed[int32](a, n+1)}
	for i := range keys {
		keys[i], text.Offsets[i+1] = int64(g.key(first+i)), int32((i+1)*g.width)
	}
	k := rows.FixedColumn(entry.Int64Type, keys, nil)
	return rows.New(a, n, []string{"k", g.side, g.side + "_text"}, []rows.Column{k, k, text})
}

// countRight runs a join of generated sides, with all columns, and fails unless want rows have equal keys.
func countRight(tb testing.TB, f flow.Flow, want int, options ...flow.Option) {
	tb.Helper()
	right := expr.Col("l").Eq(expr.Col("r")).And(expr.Col("l_text").IsNotNull()).And(expr.Col("r_text").IsNotNull())
	if n, err := f.Filter(right).Count(tb.Context(), options...); err != nil || n != int64(want) {
		tb.Fatalf("%d rows are right, want %d: %v", n, want, err)
	}
}

func scattered(n int) func(int) int { return func(row int) int { return row * 1_000_003 % n } }

func BenchmarkInMemory(b *testing.B) {
	const lefts, rights = 5_000_000, 500_000
	k := expr.Col("k")
	for name, key := range map[string]expr.Expr{"ids": k, "sparse integers": k.Mul(1 << 20), "text": k.Add(1 << 50).Cast(entry.StringType)} {
		b.Run(name, func(b *testing.B) {
			l := flow.Extract(generated{"l", lefts, 8, scattered(rights)}).With("k", key)
			r := flow.Extract(generated{"r", rights, 16, itself}).With("k", key)
			for b.Loop() {
				countRight(b, l.Join(r, flow.On("k")), lefts)
			}
		})
	}
}

const (
	limit       = 256 << 20
	rowBytes    = 128
	childTimes  = "ROWMILL_TEST_JOIN_TIMES"
	childSkewed = "ROWMILL_TEST_JOIN_ONE_KEY"
)

// BenchmarkPeakMemory joins, in a process of its own, inputs that are together some times the memory limit.
func BenchmarkPeakMemory(b *testing.B) {
	for _, c := range []struct {
		times  float64
		oneKey bool
	}{{0.35, false}, {2.5, false}, {5, false}, {10, false}, {10, true}} {
		b.Run(fmt.Sprintf("%vx/one key=%v", c.times, c.oneKey), func(b *testing.B) {
			for b.Loop() {
				child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestChildJoins$")
				child.Env = append(os.Environ(), fmt.Sprint(childTimes, "=", c.times), fmt.Sprint(childSkewed, "=", c.oneKey))
				if printed, err := child.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, printed)
				}
				peak := job.PeakMemory(child.ProcessState)
				b.ReportMetric(float64(peak>>20), "peak-MiB")
				b.ReportMetric(child.ProcessState.UserTime().Seconds(), "user-s")
				b.ReportMetric(child.ProcessState.SystemTime().Seconds(), "system-s")
				if peak > limit*3/2 {
					b.Errorf("the peak is %d MiB", peak>>20)
				}
			}
		})
	}
}

func TestChildJoins(t *testing.T) {
	times, err := strconv.ParseFloat(os.Getenv(childTimes), 64)
	if err != nil {
		t.Skip("it is the child of BenchmarkPeakMemory")
	}
	const width = rowBytes - 20
	n := int(times * limit / rowBytes / 2)
	l, r := generated{"l", n, width, scattered(n)}, generated{"r", n, width, itself}
	if os.Getenv(childSkewed) == "true" {
		n *= 2
		l, r = generated{"l", 1000, width, itself}, generated{"r", n, width, func(int) int { return 7 }}
	}
	countRight(t, flow.Extract(l).FullJoin(flow.Extract(r), flow.On("k")), n, flow.MemoryLimit(limit))
}
