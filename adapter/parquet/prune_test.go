package parquet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

// inGroupsOf writes a file with n rows in each row group.
func inGroupsOf(t *testing.T, n int, chunk rows.Rows) string {
	return write(t, from(chunk), flow.ChunkSize(n), flow.Job(batch.InMemory(), "job", nil))
}

func TestFilterSkipsRowGroups(t *testing.T) {
	var list []rows.Row
	for i := range 100 {
		row := rows.NewRow(entry.Int("id", i), entry.String("name", fmt.Sprintf("n%02d", i)), entry.Float("f", float64(i)), entry.Null("late"))
		if i >= 90 {
			row = row.With(entry.Bool("late", true))
		}
		list = append(list, row)
	}
	path := inGroupsOf(t, 10, must(rows.Of(list...)))
	for _, c := range []struct {
		keep          expr.Expr
		read, written int64
	}{
		{expr.Col("id").Eq(42), 10, 1},
		{expr.Col("id").Gt(29).And(expr.Col("id").Lt(50)), 20, 20},
		{expr.Col("id").Gt(99), 0, 0},
		{expr.Col("name").Gt("n85"), 20, 14},
		{expr.Col("f").Lt(5), 10, 5},
		{expr.Col("f").Gt(95), 100, 4},
		{expr.Col("late").IsNull(), 90, 90},
		{expr.Col("late").Eq(true), 10, 10},
	} {
		for _, partitions := range []int{1, 3} {
			counts := must(read(path).Filter(c.keep).Load(parquet.Write(tempFile(t))).Run(t.Context(), flow.Partitions(partitions))).Counts
			if counts.Read != c.read || counts.Written != c.written {
				t.Errorf("%v in %d partitions: got %+v, want %d read and %d written", c.keep, partitions, counts, c.read, c.written)
			}
		}
	}
}

// checkFilters compares a file's columns with a few of their own values, with and without its statistics.
func checkFilters(t *testing.T, r *rand.Rand, path string) {
	t.Helper()
	all := fetch(t, read(path))
	for k, f := range all.Schema().Fields() {
		if kind := f.Type.Kind; all.Len() == 0 || k > 40 || kind.IsNested() || kind == entry.KindJSON {
			continue
		}
		c, v := expr.Col(f.Name), all.Column(k).Value(r.IntN(all.Len()))
		for _, keep := range []expr.Expr{c.Eq(v), c.Lt(v), c.Gt(v), c.Le(v), c.Ge(v), c.IsNull(), c.IsNotNull()} {
			sameRows(t, fetch(t, read(path).Filter(keep).Select(f.Name)), fetch(t, from(all).Filter(keep).Select(f.Name)))
		}
	}
}

func TestStatisticsNeverCostARow(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	for range 3 {
		checkFilters(t, r, inGroupsOf(t, 3, randomRows(r, 24, testrows.Scalars)))
	}
	float := func(f float64) entry.Value { return entry.Float("", f).Value }
	edges := column("f", entry.Float64Type, float(1), float(math.NaN()), float(math.Copysign(0, -1)), float(0), float(math.Inf(-1)), entry.Value{})
	for range 6 {
		checkFilters(t, r, inGroupsOf(t, 2, edges))
	}
}

func TestStatisticsOfWidenedColumns(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(6, 0)), t.TempDir()
	for i, types := range [][]entry.Type{
		{entry.Int8Type, entry.Float32Type, entry.DecimalType(9, 2), entry.DateTimeType(entry.Seconds)},
		{entry.Uint32Type, entry.Float64Type, entry.Int32Type, entry.DateTimeType(entry.Micros)},
	} {
		writeTo(t, filepath.Join(dir, fmt.Sprint(i)), from(randomRows(r, 4, types)))
	}
	for range 8 {
		checkFilters(t, r, dir)
	}
}

func TestStatisticsOfOtherWritersNeverCostARow(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	for _, path := range must(filepath.Glob(corpus(t, "*.parquet"))) {
		t.Run(filepath.Base(path), func(t *testing.T) { checkFilters(t, r, path) })
	}
}

func TestStatisticsOfPyArrowAreUsed(t *testing.T) {
	r, path := rand.New(rand.NewPCG(8, 0)), tempFile(t)
	all := randomRows(r, 24, testrows.Scalars).With("name", *column("", entry.StringType, slices.Repeat([]entry.Value{entry.Binary(entry.KindString, "é")}, 24)...).Column(0))
	runPeer(t, testservice.Peers(t).Python, "testdata/rewrite.py", write(t, from(all)), path, `{"row_group_size": 3}`)
	checkFilters(t, r, path)
	if counts := must(read(path).Filter(expr.Col("name").Lt("z")).Run(t.Context())).Counts; counts.Read != 0 {
		t.Errorf("got %+v", counts)
	}
}
