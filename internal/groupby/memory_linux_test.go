package groupby_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/invariants"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

var (
	limitMiB  = flag.Int64("limit", 0, "measure peak memory at this limit in MiB, over ten times as much data")
	childCase = flag.String("child", "", "the case that this process measures")
)

// counter is a source of so many blocks of numbered rows, which it makes as they are needed.
type counter struct{ blocks, next int64 }

const block = 4096

func (counter) String() string { return "counter" }

func (c counter) Open(context.Context, []byte) (extractor.Source, error) {
	return barrier.Results("counter", idChunk(0, 0).Schema(), func(context.Context) (barrier.Batch, error) {
		if c.next++; c.next > c.blocks {
			return barrier.Batch{}, io.EOF
		}
		first := (c.next - 1) * block
		return barrier.Batch{Len: block, Build: func(_, _ *rows.Arena) (rows.Rows, error) { return idChunk(first, block), nil }}, nil
	}), nil
}

// large returns a flow over so many bytes, with the count of its results and the total of their column "n".
func large(name string, bytes int64) (f flow.Flow, count, total int64) {
	n := bytes / 100 / block * block
	if name == "one key" {
		n = bytes / 8 / block * block
	}
	f = flow.Extract(counter{blocks: n / block})
	text := id.Mod(n / 2).Add(int64(1e18)).Cast(entry.StringType)
	switch name {
	case "one key":
		return f.Aggregate(id.Mod(n / 2).CountDistinct().As("n")), 1, n / 2
	case "distinct":
		return f.With("key", expr.Concat(text, text, text, text, text)).Distinct("key").With("n", expr.Lit(2)), n / 2, n
	}
	return f.With("key", expr.Concat(text, text, text, text, text)).GroupBy("key").Aggregate(expr.Count().As("n"), id.Sum()), n / 2, n
}

// TestPeakMemory takes minutes, so it runs only on request: go test -run PeakMemory -v -limit 256.
func TestPeakMemory(t *testing.T) {
	if *limitMiB == 0 || invariants.Enabled {
		t.Skip("it needs -limit, and no race detector")
	}
	if *childCase != "" {
		measure(t, *limitMiB<<20)
		return
	}
	for _, name := range []string{"many keys", "distinct", "one key"} {
		t.Run(name, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestPeakMemory$", "-test.v", fmt.Sprint("-limit=", *limitMiB), "-child="+name)
			out, err := child.CombinedOutput()
			if t.Logf("%s", out); err != nil {
				t.Error(err)
			}
		})
	}
}

func measure(t *testing.T, limit int64) {
	f, count, total := large(*childCase, 10*limit)
	subtract := func(r rows.Row) (rows.Row, error) {
		n, err := rows.Value[int64](r, "n")
		count, total = count-1, total-n
		return r, err
	}
	_, err := f.Map(subtract).Run(t.Context(), flow.MemoryLimit(limit), flow.SpillTo(storage.Local(), t.TempDir()))
	if err != nil || count != 0 || total != 0 {
		t.Fatalf("%d rows and %d of the total are missing: %v", count, total, err)
	}
	peak, err := strconv.ParseInt(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(read(t, "/proc/self/status"))[1], 10, 64)
	if t.Logf("the peak was %d MiB", peak>>10); err != nil || peak<<10 > limit*3/2 {
		t.Errorf("that is over 1.5 times the limit (%v)", err)
	}
}
