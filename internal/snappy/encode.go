package snappy

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	streams   = 6
	tableBits = 12
	minSize   = 16 << 10 // below which the streams would each have too little to learn from
	// margin is how far a step may read or write ahead.
	margin = 64
	// After trialSteps each, the streams must have passed minAdvance bytes a step. If not,
	// most bytes are literals, which s2 skips faster.
	trialSteps, minAdvance = 1024, 2
)

// An Encoder holds the memory for compressing one block at a time. The zero value is ready to use.
type Encoder struct {
	tables [streams][1 << tableBits]uint16
	out    []byte
}

// A stream compresses one part of a block. The streams take turns, a step each, so that the
// processor has others to work on while one waits for its next match.
type stream struct {
	at, literal int // in the block: the next byte, and the first that is not yet written
	out         int
	last        int                     // place at which a step may start
	table       *[1 << tableBits]uint16 // the low bits of where each hash was last seen
	part        int

	offset, length int // of the match in hand
}

// Append adds to dst a block of head and then values, which are text of up to some dozen bytes each.
func (e *Encoder) Append(dst, head, values []byte) []byte {
	dst = appendElements(binary.AppendUvarint(dst, uint64(len(head)+len(values))), head)
	if accelerated && len(values) >= minSize {
		if parts, ok := e.encodeParts(values); ok {
			for _, part := range parts {
				dst = append(dst, part...)
			}
			return dst
		}
	}
	return appendElements(dst, values)
}

// appendElements adds a block of s2's making, without its length.
func appendElements(dst, data []byte) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(data)))
	block := s2.EncodeSnappy(dst[len(dst):cap(dst)], data)
	_, header := binary.Uvarint(block)
	return append(dst, block[header:]...)
}

func (e *Encoder) encodeParts(block []byte) (parts [streams][]byte, ok bool) {
	size := (len(block) + streams - 1) / streams
	room := size + size/16 + 2*margin
	e.out, e.tables = slices.Grow(e.out[:0], streams*room)[:streams*room], [streams][1 << tableBits]uint16{}
	live := make([]stream, streams)
	for k := range live {
		live[k] = stream{at: k * size, literal: k * size, out: k * room, last: min((k+1)*size, len(block)) - margin, table: &e.tables[k], part: k}
	}
	steps, passed := streams*(trialSteps-encodeSteps(e.out, block, live, trialSteps)), 0
	for k, s := range live {
		passed += s.at - k*size
	}
	if passed < steps*minAdvance {
		return parts, false
	}
	for len(live) > 0 {
		encodeSteps(e.out, block, live, len(block))
		live = slices.DeleteFunc(live, func(s stream) bool {
			if s.at > s.last {
				parts[s.part] = appendLiteral(e.out[s.part*room:s.out], block[s.literal:s.last+margin])
			}
			return s.at > s.last
		})
	}
	return parts, true
}

// appendLiteral takes up to 256 bytes.
func appendLiteral(dst, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	return append(append(dst, longLiteral<<2|tagLiteral, byte(len(text)-1)), text...)
}
