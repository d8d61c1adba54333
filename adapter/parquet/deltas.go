package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// skipDeltas checks that data starts with n delta-packed numbers of up to maxWidth bits, and returns what follows.
// parquet-go's decoder trusts the count and the widths, and reads zeros past the end.
func skipDeltas(data []byte, n int, maxWidth byte) (rest []byte, err error) {
	number := func() uint64 {
		v, size := binary.Uvarint(data)
		if data = data[max(size, 0):]; size <= 0 {
			err = errShortPage
		}
		return v
	}
	blockSize, miniblocks, count, _ := number(), number(), number(), number() // the last is the first value
	switch {
	case err != nil:
		return nil, err
	case count != uint64(n):
		return nil, fmt.Errorf("a page has %d values in place of %d", count, n)
	case miniblocks == 0 || miniblocks > blockSize || blockSize>>32 != 0:
		return nil, errDeltas
	}
	each := int64(blockSize / miniblocks)
	for left := int64(n) - 1; left > 0; {
		if number(); err != nil || miniblocks > uint64(len(data)) {
			return nil, errShortPage
		}
		widths := data[:miniblocks]
		for data = data[miniblocks:]; len(widths) > 0 && left > 0; widths, left = widths[1:], left-each {
			width := int64(widths[0])
			if widths[0] > maxWidth {
				return nil, errDeltas
			} else if (min(each, left)*width+7)/8 > int64(len(data)) {
				return nil, errShortPage
			}
			data = data[min(each*width/8, int64(len(data))):] // some writers do not pad the last
		}
	}
	return data, nil
}

var errDeltas = errors.New("a page's blocks of deltas are malformed")
