package keys

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/rowmill/rowmill/rows"
)

// Order returns the positions of keys in ascending order. Equal keys keep their order.
func Order(a *rows.Arena, keys *rows.Column) []int32 {
	s := radixSort{a, keys}
	items := rows.Alloc[item](a, keys.Len)
	words, _, depth := condense(a, keys)
	for i, word := range words {
		items[i] = item{word, int32(i)}
	}
	s.sortWords(depth, items, rows.Alloc[item](a, keys.Len))
	order := rows.Alloc[int32](a, keys.Len)
	for i := range items {
		order[i] = items[i].row
	}
	return order
}

// An item is a row with the up to eight bytes of its key that are being sorted on.
type item struct {
	word uint64
	row  int32
}

type radixSort struct {
	arena *rows.Arena
	keys  *rows.Column
}

const (
	fewItems = 24
	maxRadix = 11
)

// sortFrom sorts items whose keys agree before byte depth.
func (s radixSort) sortFrom(depth int, items, spare []item) {
	for ; len(items) > 1; depth += 8 {
		if len(s.keys.Bytes(int(items[0].row))) <= depth { // no key starts another, so all are equal
			return
		}
		for i := range items {
			items[i].word = wordAt(s.keys.Bytes(int(items[i].row))[depth:])
		}
		if differing(items) != 0 {
			s.sortWords(depth+8, items, spare)
			return
		}
	}
}

func wordAt(key []byte) uint64 {
	if cap(key) < 8 {
		key = append(make([]byte, 0, 8), key...)
	}
	return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * min(len(key), 8)))
}

func differing(items []item) (mask uint64) {
	for i := range items {
		mask |= items[i].word ^ items[0].word
	}
	return mask
}

// sortWords deals items into buckets by the highest bits in which their words differ.
// The words stand for the keys before byte depth.
func (s radixSort) sortWords(depth int, items, spare []item) {
	if len(items) <= fewItems {
		s.insertionSort(depth, items)
		return
	}
	top := bits.Len64(differing(items))
	if top == 0 {
		s.sortFrom(depth, items, spare)
		return
	}
	radix := min(top, maxRadix, bits.Len(uint(len(items)))-1)
	shift, mask := top-radix, uint64(1)<<radix-1
	var small [64]int32
	ends := small[:]
	if 1<<radix > len(small) {
		ends = rows.Zeroed[int32](s.arena, 1<<radix)
	}
	for i := range items {
		ends[items[i].word>>shift&mask]++
	}
	start := int32(0)
	for bucket, count := range ends {
		ends[bucket], start = start, start+count
	}
	for _, it := range items {
		end := &ends[it.word>>shift&mask]
		spare[*end] = it
		*end++
	}
	copy(items, spare)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			s.sortWords(depth, items[start:end], spare[start:end])
		}
		start = end
	}
}

func (s radixSort) insertionSort(depth int, items []item) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && (it.word < items[j-1].word || it.word == items[j-1].word && s.less(depth, it, items[j-1])); j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

func (s radixSort) less(depth int, a, b item) bool {
	x := s.keys.Bytes(int(a.row))
	return len(x) > depth && bytes.Compare(x[depth:], s.keys.Bytes(int(b.row))[depth:]) < 0
}
