package window

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/rows"
)

// bindRank checks a function of a row's place alone.
func bindRank(a expr.Analytic) (function, error) {
	if a.Fallback != nil {
		return function{}, errors.New("it reads no other row, so it takes no default")
	}
	switch a.Function {
	case opcode.RowNumber:
		return ranking(entry.Int64Type, func(_, row int64, partition, _ span) int64 { return row - partition.start + 1 }), nil
	case opcode.Rank:
		return ranking(entry.Int64Type, func(_, _ int64, partition, peers span) int64 { return peers.start - partition.start + 1 }), nil
	case opcode.DenseRank:
		return ranking(entry.Int64Type, denseRank), nil
	case opcode.PercentRank:
		return ranking(entry.Float64Type, func(_ float64, _ int64, partition, peers span) float64 {
			return float64(peers.start-partition.start) / float64(max(partition.len()-1, 1))
		}), nil
	case opcode.NTile:
		if a.N <= 0 {
			return function{}, errors.New("the number of tiles must be positive")
		}
		return ranking(entry.Int64Type, func(_, row int64, partition, _ span) int64 {
			return tile(row-partition.start, partition.len(), int64(a.N))
		}), nil
	}
	return function{}, errors.New("there is no such function")
}

// ranking makes a function of the result for the row before, and of the row's place.
func ranking[T int64 | float64](t entry.Type, rank func(before T, row int64, partition, peers span) T) function {
	return function{typ: t, start: func(context.Context, *tape) (evaluator, error) {
		var last T
		return func(_ context.Context, p *page, _ rows.Fail) (rows.Column, error) {
			out := rows.Alloc[T](p.Arena(), p.Len())
			for i := range out {
				last = rank(last, p.first+int64(i), p.partitions[i], p.peers[i])
				out[i] = last
			}
			return rows.FixedColumn(t, out, nil), nil
		}, nil
	}}
}

func denseRank(before, row int64, partition, peers span) int64 {
	switch row {
	case partition.start:
		return 1
	case peers.start:
		return before + 1
	}
	return before
}

// tile returns which of the tiles holds row i of n.
func tile(i, n, tiles int64) int64 {
	size, larger := n/tiles, n%tiles
	if i < larger*(size+1) {
		return i/(size+1) + 1
	}
	return (i-larger)/size + 1
}
