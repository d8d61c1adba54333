package join

import (
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
)

// Divide implements [barrier.Divider] with runs of the left side's partitions. Each share meets
// the whole right side, so none is made much smaller than that. It does not apply to right and
// full joins, where a right row's fate rests on every left one.
func (s *state) Divide(sealed []loader.Position, n int) ([]loader.Position, error) {
	if s.Kind.keeps(right) {
		return nil, nil
	}
	lefts, err := decodeSide(sealed[left])
	if err != nil {
		return nil, err
	}
	rights, err := decodeSide(sealed[right])
	if err != nil {
		return nil, err
	}
	total := sizeOf(lefts.Piles).bytes
	count := min(int64(n), 1+total/max(sizeOf(rights.Piles).bytes, 1))
	piles, before := make([][]spill.Pile, count), int64(0)
	for _, pile := range lefts.Piles {
		if pile.Rows > 0 {
			i := min((before+pile.Bytes/2)/(total/count+1), count-1)
			piles[i], before = append(piles[i], pile), before+pile.Bytes
		}
	}
	var shares []loader.Position
	for _, own := range piles {
		if lefts.Piles = own; own != nil {
			shares = append(shares, sideFormat.Encode(lefts))
		}
	}
	return shares, nil
}
