package flow_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// pruning is a source that leaves out every row that Scan.Where lets it.
type pruning struct{ extractor.Extractor }

func (p pruning) Open(ctx context.Context, saved []byte) (extractor.Source, error) {
	source, err := p.Extractor.Open(ctx, saved)
	return prunedSource{source}, err
}

type prunedSource struct{ extractor.Source }

func (s prunedSource) Scan(ctx context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	cutter, err := s.Source.Scan(ctx, scan)
	return prunedCutter{cutter, scan.Where}, err
}

type prunedCutter struct {
	extractor.Cutter
	where []rows.Condition
}

func (c prunedCutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	piece, err := c.Cutter.Cut(ctx, memory)
	return prunedPiece{piece, c.where}, err
}

type prunedPiece struct {
	extractor.Piece
	where []rows.Condition
}

func (p prunedPiece) Decode() (extractor.Decoded, error) {
	d, err := p.Piece.Decode()
	for k, chunk := range d.Chunks {
		keep := rows.NewBitmap(nil, chunk.Len(), true)
		for _, c := range p.where {
			column := chunk.ColumnOrNull(c.Column)
			for i := range chunk.Len() {
				if !c.MayMatch(rows.SummaryOf(column.Value(i))) {
					keep.Clear(i)
				}
			}
		}
		d.Chunks[k] = chunk.Filter(keep)
	}
	return d, err
}

func whereRows(t *testing.T) extractor.Extractor {
	t.Helper()
	var list []rows.Row
	for i, f := range []float64{-1, 0, 0.1, 2, 2.5, math.Inf(1), math.NaN()} {
		day := time.Date(2027, 1, i, 0, 0, 0, 0, time.UTC)
		list = append(list, rows.NewRow(entry.Int("n", i), entry.Float("f", f), entry.String("s", fmt.Sprint(i)),
			entry.Bool("b", i%2 == 0), entry.Date("d", day), entry.Timestamp("t", day.Add(time.Duration(i%2)))))
	}
	nulls := rows.NewRow(entry.Null("n"), entry.Null("f"), entry.Null("s"), entry.Null("b"), entry.Null("d"), entry.Null("t"))
	chunk, err := rows.Of(append(list, nulls)...)
	if err != nil {
		t.Fatal(err)
	}
	return extractor.Chunks(chunk)
}

func TestWhatIsPushedIntoWhere(t *testing.T) {
	f, n, s := flow.Extract(whereRows(t)), expr.Col("n"), expr.Col("s")
	risky := expr.Lit(1).Div(n).Gt(0)
	for i, c := range []struct {
		flow flow.Flow
		want string
	}{
		{f.Filter(n.Gt(2).And(s.Eq("x"), expr.Col("b"))), `n > 2; s = "x"; b = true`},
		{f.Filter(expr.Lit(2).Gt(n).And(expr.Col("b").Not())), `n < 2; b = false`},
		{f.Filter(n.Between(1, 2.5)), `n >= 1`},
		{f.Filter(n.In(1, nil, 2.0).And(s.IsNotNull())), `n in (1, 2); s is not null`},
		{f.Filter(n.In(1, 2, 3, 4, 5, 6, 7, 8, 9)), `n in (1, 2, 3, 4, 5, 6, 7, 8, 9)`},
		{f.Filter(n.Eq(1).Or(n.Eq(2).Or(n.In(3)))), `n in (1, 2, 3)`},
		{f.Filter(n.Eq(1).Or(s.Eq("x"))), ``},
		{f.Filter(n.Eq(nil)), ``},
		{f.Filter(expr.Col("d").Ge("2027-01-02")), `d >= 2027-01-02`},
		{f.Filter(n.Ne(1).And(s.IsNull(), risky, n.Lt(5))), `s is null`},
		{f.Filter(s.Gt(time.Time{}).And(n.Eq(1))), ``},
		{f.Filter(n.Ne(1)).Rename("n", "m").Drop("s").With("k", expr.Lit(1)).Select("m", "k").Filter(expr.Col("m").Le(3).And(expr.Col("k").Eq(1))), `n <= 3`},
		{f.With("n", expr.Lit(1)).Filter(n.Eq(1)), ``},
		{f.With("k", risky).Filter(n.Eq(1)), ``},
		{f.Filter(risky).Filter(n.Eq(1)), ``},
		{f.Limit(3).Filter(n.Eq(1)), ``},
		{f.Filter(n.Eq(1)).Limit(3), `n = 1`},
		{f.Load(&loader.Memory{}).Filter(n.Eq(1)), ``},
		{f.Map(func(r rows.Row) (rows.Row, error) { return r, nil }).Filter(n.Eq(1)), ``},
		{f.Branch(n.Eq(1), func(b flow.Flow) flow.Flow { return b.Load(&loader.Memory{}) }).Filter(n.Eq(2)), ``},
		{f.SortBy(n.Asc()).Filter(n.Eq(1)), ``},
	} {
		plan, err := c.flow.Explain(t.Context())
		var got []string
		for line := range strings.SplitSeq(plan, "\n") {
			if condition, ok := strings.CutPrefix(line, "    where: "); ok {
				got = append(got, condition)
			}
		}
		if err != nil || strings.Join(got, "; ") != c.want {
			t.Errorf("case %d: got %q, %v; want %q", i, got, err, c.want)
		}
	}
}

func TestWhereChangesNoResult(t *testing.T) {
	r, noon := rand.New(rand.NewPCG(1, 2)), time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	numbers := []any{nil, 0, 2, 2.5, 0.1, uint64(3), math.NaN(), entry.Dec{Scale: 2}}
	moments := []any{"2027-01-02", noon, noon.Add(12 * time.Hour), entry.Date("", noon).Value, entry.DateTime("", noon).Value}
	names, constants := []string{"n", "f", "s", "b", "d", "t"}, [][]any{numbers, numbers, {"", "3", "30"}, {true, false}, moments, moments}
	var condition func(depth int) expr.Expr
	condition = func(depth int) expr.Expr {
		k := r.IntN(len(names))
		c, v := expr.Col(names[k]), func() any { return constants[k][r.IntN(len(constants[k]))] }
		choices := []expr.Expr{
			c.Eq(v()), c.Lt(v()), c.Le(v()), c.Gt(v()), expr.Lit(v()).Ge(c), c.Between(v(), v()), c.In(v(), v()),
			c.IsNull(), c.IsNotNull(), c.Eq(v()).Or(c.Eq(v())), expr.Lit(1).Div(expr.Col("f")).Gt(0),
		}
		if depth > 0 && r.IntN(3) > 0 {
			x, y := condition(depth-1), condition(depth-1)
			choices = []expr.Expr{x.And(y), x.And(y), x.Or(y), x.Not()}
		}
		return choices[r.IntN(len(choices))]
	}
	for range 1000 {
		e := condition(2)
		var results []string
		for _, source := range []extractor.Extractor{whereRows(t), pruning{whereRows(t)}} {
			got, err := flow.Extract(source).Filter(e).Fetch(t.Context())
			results = append(results, fmt.Sprint(slices.Collect(got.All()), err))
		}
		if results[0] != results[1] {
			t.Fatalf("%s:\n%s\n%s", e, results[0], results[1])
		}
	}
}
