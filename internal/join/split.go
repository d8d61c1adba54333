package join

import (
	"context"
	"errors"
	"math/bits"

	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

const (
	maxSplitBytes = 8 << 20
	minPieceBytes = 32 << 10 // a smaller one costs more to store than to copy
	minWays       = 4
)

// splitBytes is how much of an input a worker deals out at a time. It is there three times.
func (s *state) splitBytes() int64 { return min(max(s.partMemory()/4, minPieceBytes), maxSplitBytes) }

// ways returns into how many parts to split a right side, so that most fit.
func (s *state) ways(of size) int {
	return max(min(int(1.25*s.right.load(of, s.partMemory()))+1, int(s.splitBytes()/minPieceBytes)), minWays)
}

// A split deals the rows of one input into piles, by the hash of their keys.
type split struct {
	*state
	input int
	depth int   // how many splits the rows have been through
	first int64 // at depth 0, the place of the next row in the result's order
	piles []spill.Pile
}

func (s *split) run(ctx context.Context, from []spill.Pile) (err error) {
	in, out := s.space.Drain(from...), s.space.NewWriter()
	defer func() { err = errors.Join(err, out.Close()) }()
	var arena rows.Arena
	for {
		var density rows.Density
		chunks, _, err := readWhile(ctx, in, func(read size, last rows.Rows) bool { return read.bytes < s.splitBytes() && density.Add(last) })
		if err != nil {
			return err
		} else if chunks == nil {
			return out.Flush()
		}
		arena.Reset()
		all, err := rows.ConcatIn(&arena, chunks)
		if err != nil {
			return err
		}
		if s.depth == 0 {
			all = s.number(all)
		}
		starts, members := keys.Members(&arena, s.partsOf(all), len(s.piles))
		for i := range s.piles {
			if err := out.Append(ctx, &s.piles[i], all.Take(members[starts[i]:starts[i+1]]).Trim()); err != nil {
				return err
			}
		}
	}
}

// number gives each row the key by which the sorter will restore its place.
func (s *split) number(chunk rows.Rows) rows.Rows {
	if s.input == right && !s.Kind.keeps(right) {
		return chunk
	}
	places := rows.Alloc[int64](chunk.Arena(), chunk.Len())
	for row := range places {
		places[row] = s.first + int64(row)
	}
	s.first += int64(len(places))
	return sorter.InOrderOf(chunk, places)
}

// partsOf returns each row's pile. A row that cannot match goes to any, if it is needed at all.
func (s *split) partsOf(chunk rows.Rows) []int32 {
	values := s.key.of(s.input, chunk)
	_, hashes := values.encode(chunk.Arena())
	parts := rows.Alloc[int32](chunk.Arena(), len(hashes))
	for row, hash := range hashes {
		switch {
		case values.matchable(row):
			parts[row] = partOf(hash, s.depth, len(s.piles))
		case s.Kind.keeps(s.input):
			parts[row] = int32(row % len(s.piles))
		default:
			parts[row] = dropped
		}
	}
	return parts
}

// partOf mixes the hash anew at each depth, so that the keys of one part spread again.
func partOf(hash uint64, depth, ways int) int32 {
	const golden = 0x9E3779B97F4A7C15
	hi, lo := bits.Mul64(hash+uint64(depth)*golden, 0xD6E8FEB86659FD93)
	part, _ := bits.Mul64((hi^lo)*golden, uint64(ways))
	return int32(part)
}
