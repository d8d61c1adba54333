package join_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/join"
	"github.com/rowmill/rowmill/rows"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var kinds = []join.Kind{join.Inner, join.Left, join.Right, join.Full, join.Semi, join.Anti, join.Cross}

func joined(kind join.Kind, l, r flow.Flow, on flow.JoinKeys) flow.Flow {
	if kind == join.Cross {
		return l.CrossJoin(r)
	}
	return map[join.Kind]func(flow.Flow, flow.JoinKeys) flow.Flow{
		join.Inner: l.Join, join.Left: l.LeftJoin, join.Right: l.RightJoin,
		join.Full: l.FullJoin, join.Semi: l.SemiJoin, join.Anti: l.AntiJoin,
	}[kind](r, on)
}

// documents is a flow with an open schema.
func documents(lines ...string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.Join(lines, "\n"))))
}

// table is a flow with a closed schema.
func table(names []string, columns ...rows.Column) flow.Flow {
	return flow.Extract(extractor.Chunks(rows.New(nil, columns[0].Len, names, columns)))
}

// column takes Go values, and nil for null.
func column(t testing.TB, list ...any) rows.Column {
	t.Helper()
	values := make([]entry.Value, len(list))
	for i, v := range list {
		var err error
		if values[i], err = rows.ValueOf(v); err != nil {
			t.Fatal(err)
		}
	}
	return rows.ColumnOf(nil, values)
}

func integers(n int, at func(i int) int) rows.Column {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(at(i))
	}
	return rows.FixedColumn(entry.Int64Type, values, nil)
}

func itself(i int) int { return i }

// spell gives equal numbers one text.
func spell(v entry.Value) string { return strings.TrimSuffix(v.String(), ".0") }

func show(entries []entry.Entry) string {
	parts := make([]string, len(entries))
	for i, e := range entries {
		parts[i] = e.Name + "=" + spell(e.Value)
	}
	return strings.Join(parts, " ")
}

func fetch(t *testing.T, f flow.Flow, options ...flow.Option) (lines []string) {
	t.Helper()
	all, err := f.Fetch(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	for row := range all.All() {
		lines = append(lines, show(row.Entries()))
	}
	return lines
}

// memories has a limit under which every right side fits, and one under which none does.
var memories = []flow.Option{flow.MemoryLimit(1 << 30), flow.MemoryLimit(1)}

func expect(t *testing.T, f func() flow.Flow, want ...string) {
	t.Helper()
	for i, memory := range memories {
		if diff := cmp.Diff(want, fetch(t, f(), memory)); diff != "" {
			t.Errorf("memory %d (-want +got):\n%s", i, diff)
		}
	}
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if path != dir {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
