package format

import (
	"encoding/binary"
	"math/bits"
)

// A byteSet is up to four ASCII bytes, and all those below a limit. Each is spread over 16 lanes.
type byteSet struct {
	members [4][16]byte
	limit   [16]byte
}

func newByteSet(limit byte, members string) *byteSet {
	var s byteSet
	for lane := range s.limit {
		s.limit[lane] = limit
		for k := range s.members {
			s.members[k][lane] = members[k%len(members)]
		}
	}
	return &s
}

// nextPortable returns the position of the first member in data[from:], or len(data).
// It reads into the [rows.Slack] behind data.
func (s *byteSet) nextPortable(data []byte, from int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	spread := func(lanes *[16]byte) uint64 { return binary.LittleEndian.Uint64(lanes[:]) }
	a, b, c, d, limit := spread(&s.members[0]), spread(&s.members[1]), spread(&s.members[2]), spread(&s.members[3]), spread(&s.limit)
	for ; from < len(data); from += 8 {
		w := binary.LittleEndian.Uint64(data[from : from+8])
		// A borrow can mark a byte wrongly, but only after one that is marked rightly.
		if found := ((w ^ a - ones) | (w ^ b - ones) | (w ^ c - ones) | (w ^ d - ones) | (w - limit)) &^ w & tops; found != 0 {
			return min(from+bits.TrailingZeros64(found)>>3, len(data))
		}
	}
	return len(data)
}
