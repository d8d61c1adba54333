package format

import (
	"encoding/binary"
	"math/bits"
)

const ones = 0x0101010101010101

// A byteSet is up to four ASCII bytes, and all those below a limit. Each fills a word.
type byteSet struct {
	members [4]uint64
	limit   uint64
}

func newByteSet(limit byte, members string) *byteSet {
	s := byteSet{limit: uint64(limit) * ones}
	for k := range s.members {
		s.members[k] = uint64(members[k%len(members)]) * ones
	}
	return &s
}

// nextPortable returns the position of the first member in data[from:], or len(data).
// It reads into the [rows.Slack] behind data.
func (s *byteSet) nextPortable(data []byte, from int) int {
	a, b, c, d := s.members[0], s.members[1], s.members[2], s.members[3]
	for ; from < len(data); from += 8 {
		w := binary.LittleEndian.Uint64(data[from : from+8])
		// A borrow can mark a byte wrongly, but only after one that is marked rightly.
		if found := ((w ^ a - ones) | (w ^ b - ones) | (w ^ c - ones) | (w ^ d - ones) | (w - s.limit)) &^ w & (0x80 * ones); found != 0 {
			return min(from+bits.TrailingZeros64(found)>>3, len(data))
		}
	}
	return len(data)
}
