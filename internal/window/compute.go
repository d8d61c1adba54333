package window

import (
	"context"
	"errors"
	"strconv"

	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// numbering turns the writers' numbers for their rows into numbers in source order, from 0.
type numbering struct {
	firsts []int64 // by writer
	total  int64
}

// add notes the rows of the next writer.
func (n *numbering) add(writer int, count int64) {
	for len(n.firsts) <= writer {
		n.firsts = append(n.firsts, n.total)
	}
	n.total += count
}

func (n *numbering) of(p *page) []int64 {
	numbers := rows.Alloc[int64](p.Arena(), p.Len())
	for i, own := range rows.Values[int64](new(p.ColumnOrNull(numberColumn))) {
		numbers[i] = n.firsts[own>>writerShift] + own&(1<<writerShift-1)
	}
	return numbers
}

// compute returns the results for sorted runs, in source order.
func (s *state) compute(ctx context.Context, runs []spill.Pile, numbers numbering) (results spill.Pile, err error) {
	out, restorer := s.space.NewWriter(), s.newRestorer(numbers.total)
	defer func() { err = errors.Join(err, out.Close(), restorer.Close()) }()
	t, err := s.record(ctx, out, runs)
	if err != nil {
		return results, err
	}
	if err := s.evaluate(ctx, t, numbers, restorer); err != nil {
		return results, err
	}
	restored, err := restorer.Sorted(ctx)
	if err != nil {
		return results, err
	}
	err = restored.Each(ctx, s.env.Workers, func(chunk rows.Rows) error {
		return out.Append(ctx, &results, chunk.Select(s.names...))
	})
	return results, errors.Join(err, out.Flush())
}

// record merges runs onto a tape.
func (s *state) record(ctx context.Context, out *spill.Writer, runs []spill.Pile) (*tape, error) {
	sorted, err := s.sorter.Merge(ctx, runs)
	if err != nil {
		return nil, err
	}
	t := &tape{space: s.space}
	err = sorted.Each(ctx, s.env.Workers, func(chunk rows.Rows) error { return t.append(ctx, out, chunk) })
	t.end()
	return t, errors.Join(err, out.Flush())
}

func (s *state) evaluate(ctx context.Context, t *tape, numbering numbering, to restorer) (err error) {
	evaluators := make([]evaluator, len(s.functions))
	for k, f := range s.functions {
		if evaluators[k], err = f.start(ctx, t); err != nil {
			return err
		}
	}
	var arena rows.Arena
	for k := range t.pages {
		arena.Reset()
		p, err := t.page(ctx, &arena, k)
		if err != nil {
			return err
		}
		numbers, columns := numbering.of(p), make([]rows.Column, len(evaluators))
		for k, evaluate := range evaluators {
			var failure error
			columns[k], err = evaluate(ctx, p, func(row int, err error) bool {
				if failure == nil {
					place := rows.Place{Source: "input", Key: strconv.FormatInt(numbers[row]+1, 10)}
					failure = &rows.ValueError{Place: place, Column: s.names[k], Err: err}
				}
				return false
			})
			if err := errors.Join(err, failure); err != nil {
				return err
			}
		}
		if err := to.add(ctx, rows.New(&arena, p.Len(), s.names, columns), numbers); err != nil {
			return err
		}
	}
	return nil
}
