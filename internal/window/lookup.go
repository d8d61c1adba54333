package window

import (
	"context"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/rows"
)

// A locator gives the position of the row that row i of a page reads, or nowhere.
type locator func(p *page, i int) int64

// otherRow returns nil for a function that reads no other row.
func otherRow(a expr.Analytic, frame *Frame) locator {
	shifted := func(offset int64) locator {
		return func(p *page, i int) int64 { return p.partitions[i].within(p.first + int64(i) + offset) }
	}
	switch a.Function {
	case opcode.Lag:
		return shifted(-distance(a.N))
	case opcode.Lead:
		return shifted(distance(a.N))
	case opcode.FirstValue:
		return func(p *page, i int) int64 { s := p.frame(frame, i); return s.within(s.start) }
	case opcode.LastValue:
		return func(p *page, i int) int64 { s := p.frame(frame, i); return s.within(s.end - 1) }
	}
	return nil
}

// bindLookup checks a function that gives the value of another row.
func bindLookup(a expr.Analytic, column string, row locator, in rows.Schema) (f function, err error) {
	columns, values := []string{column, column + " default"}, []expr.Expr{a.Argument}
	if a.Fallback != nil { // When gives the two one type
		values = []expr.Expr{expr.When(true, a.Argument).Else(*a.Fallback), expr.When(false, a.Argument).Else(*a.Fallback)}
	}
	for k, value := range values {
		b, err := value.Bind(in)
		if err != nil {
			return f, err
		}
		f.typ, f.reads, f.impure = b.Type(), value.Columns(), !value.Pure()
		f.arguments = append(f.arguments, argument{columns[k], b.Eval})
	}
	f.start = func(_ context.Context, t *tape) (evaluator, error) {
		source := &cursor{load: func(ctx context.Context, k int) (rows.Column, error) {
			chunk, err := t.read(ctx, k)
			return chunk.ColumnOrNull(column), err
		}}
		return func(ctx context.Context, p *page, _ rows.Fail) (rows.Column, error) {
			return lookUp(ctx, p, row, source, p.ColumnOrNull(columns[1]))
		}, nil
	}
	return f, nil
}

func lookUp(ctx context.Context, p *page, row locator, source *cursor, defaults rows.Column) (rows.Column, error) {
	a := p.Arena()
	positions, at := rows.Alloc[int64](a, p.Len()), rows.Alloc[int32](a, p.Len())
	for i := range positions {
		positions[i], at[i] = row(p, i), int32(i)
	}
	parts, next := []rows.Column{defaults}, int32(p.Len())
	err := source.visit(ctx, a, positions, func(askers []int32, values rows.Column) {
		parts = append(parts, values)
		for _, i := range askers {
			at[i] = next
			next++
		}
	})
	return new(rows.ConcatColumns(a, parts)).Take(a, at), err
}
