package hashtable

import (
	"math"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// Firsts returns where each of the numbers below count first appears in ids, which a table gave out.
func Firsts(a *rows.Arena, ids []int32, count int) []int32 {
	at, found := rows.Alloc[int32](a, count+1), 0
	for i := 0; found < count; i++ {
		if at[found] = int32(i); int(ids[i]) == found {
			found++
		}
	}
	return at[:found]
}

// Few numbers the keys of one chunk as a new table would, in a fraction of the time, since it
// seldom needs to encode them. It soon gives up, with a count of 0, unless they repeat a lot.
func Few(a *rows.Arena, n int, fields []keys.Field, columns []rows.Column) (ids []int32, count int) {
	if len(columns) == 0 {
		return rows.Zeroed[int32](a, n), 1
	}
	t := &rows.Alloc[few](a, 1)[0]
	for k := range columns {
		own := rows.Alloc[int32](a, n)
		if t.reset(n); !t.number(a, own, fields[k], &columns[k]) {
			return nil, 0
		}
		if k > 0 {
			for i, id := range ids[:len(own)] {
				own[i] += id * maxFew
			}
			if t.reset(n); !numberWords(t, own, own, nil) {
				return nil, 0
			}
		}
		ids = own
	}
	return ids, t.count
}

const (
	maxFew     = 1024
	fewBits    = 12
	maxSpelt   = 15
	tagNull    = math.MaxUint64
	tagLong    = math.MaxUint64 - 1
	tagNothing = math.MaxUint64 - 2
)

// A spelling is a number, or a short text and its length, or has a tag in high.
type spelling struct{ low, high uint64 }

func (s spelling) slot() uint64 {
	return (s.low + s.high*0xE7037ED1A0B428DB) * 0x9E3779B97F4A7C15 >> (64 - fewBits)
}

// few is a table that stays in the first-level cache. Entry 0 matches nothing, and marks a free slot.
type few struct {
	slots       [1 << fewBits]uint16
	entries     [maxFew]spelling
	firsts      [maxFew]int32
	count, most int
}

func (t *few) reset(n int) {
	clear(t.slots[:])
	t.entries[0], t.count, t.most = spelling{high: tagNothing}, 0, min(n/4, maxFew-1)
}

// find returns the entry for a row, which it adds if need be, or 0 if there are too many.
func (t *few) find(s spelling, row int, text *rows.Column) uint16 {
	at := s.slot()
	for ; t.slots[at] != 0; at = (at + 1) % (1 << fewBits) {
		if e := t.slots[at]; t.entries[e] == s && (s.high != tagLong || text.Text(row) == text.Text(int(t.firsts[e]))) {
			return e
		}
	}
	if t.count == t.most || t.count > 24+row-row/8 {
		return 0
	}
	t.count++
	t.slots[at], t.entries[t.count], t.firsts[t.count] = uint16(t.count), s, int32(row)
	return t.slots[at]
}

func (t *few) number(a *rows.Arena, ids []int32, field keys.Field, c *rows.Column) bool {
	switch kind := c.Type.Kind; {
	case kind.IsBinary():
		return t.numberText(ids, c)
	case kind == entry.KindBool:
		for i := range ids {
			ids[i] = int32(c.Data[i>>3] >> (i & 7) & 1)
		}
		return numberWords(t, ids, ids, c.Valid)
	case kind.Width() == 4 && !kind.IsFloat():
		return numberWords(t, ids, rows.Values[int32](c), c.Valid)
	case kind.Width() == 8 && !kind.IsFloat():
		return numberWords(t, ids, rows.Values[int64](c), c.Valid)
	}
	return t.numberText(ids, new(keys.Encode(a, c.Len, []keys.Field{field}, []rows.Column{*c})))
}

func numberWords[T int32 | int64](t *few, ids []int32, words []T, valid rows.Bitmap) bool {
	for i, word := range words[:len(ids)] {
		s := spelling{low: uint64(word)}
		if valid != nil && !valid.Get(i) {
			s = spelling{high: tagNull}
		}
		e := t.slots[s.slot()]
		if t.entries[e%maxFew] != s {
			if e = t.find(s, i, nil); e == 0 {
				return false
			}
		}
		ids[i] = int32(e) - 1
	}
	return true
}

func spell(text unsafe.Pointer, size int32) spelling {
	mask := &masks[size&maxSpelt]
	return spelling{word(text, 0) & mask[0], word(text, 1)&mask[1] | uint64(size)<<56}
}

func (t *few) numberText(ids []int32, c *rows.Column) bool {
	for i := 0; ; i++ {
		if i = t.matchText(ids, c, i); i == len(ids) {
			return true
		}
		s, text := spelling{high: tagNull}, c.Bytes(i)
		if len(text) > maxSpelt && !c.IsNull(i) {
			s = spelling{xxh3.Hash(text), tagLong}
		} else if !c.IsNull(i) {
			var bytes [16]byte
			s = spell(unsafe.Pointer(&bytes), int32(copy(bytes[:], text)))
		}
		if ids[i] = int32(t.find(s, i, c)) - 1; ids[i] < 0 {
			return false
		}
	}
}

// matchText numbers rows from i on while they are short and known, and returns where it stopped.
// It makes no call, which keeps the loop in registers.
func (t *few) matchText(ids []int32, c *rows.Column, i int) int {
	data, last := unsafe.Pointer(unsafe.SliceData(c.Data)), cap(c.Data)-16
	from, ends, valid := c.Offsets[i], c.Offsets[1:][:len(ids)], c.Valid
	for ; i < len(ids); i++ {
		size := ends[i] - from
		if size > maxSpelt || int(from) > last {
			break
		}
		s := spell(unsafe.Add(data, from), size)
		if valid != nil && !valid.Get(i) {
			s = spelling{high: tagNull}
		}
		e := t.slots[s.slot()]
		if t.entries[e%maxFew] != s {
			break
		}
		ids[i], from = int32(e)-1, ends[i]
	}
	return i
}
