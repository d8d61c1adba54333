package hashtable

import (
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A Small numbers plain words as a [Table] would, up to a count that is known in advance.
// It takes a third of the memory, and so stays in a core's own cache.
type Small struct {
	slots []uint16 // a number plus one, so that zero is free
	words []uint64 // by number plus one
}

// Reset empties the table, and makes room for at least most words, or for 32,768 if that is less.
func (t *Small) Reset(most int) {
	t.slots = grow.To(t.slots[:0], 4<<bits.Len(uint(min(most, math.MaxInt16))))
	t.words = append(t.words[:0], 0)
}

// Load brings the table into this core's cache, which pays if another core used it last.
func (t *Small) Load() {
	grow.Load(t.slots)
	grow.Load(t.words)
}

// InsertSmall sets ids[i] to the number of word i, which it adds if it is new.
// It returns where those first appear, and whether there was room.
func InsertSmall[T uint32 | uint64](a *rows.Arena, t *Small, words []T, ids []int32) (added []int32, ok bool) {
	added = rows.Alloc[int32](a, len(ids))[:0]
	var missed [256]uint8
	for from := 0; from < len(ids); from += len(missed) {
		for _, k := range guessSmall(t, words[from:min(from+len(missed), len(ids))], ids[from:], &missed) {
			word := uint64(words[from+int(k)])
			at := smallHome(word, len(t.slots))
			for t.slots[at] != 0 && t.words[t.slots[at]] != word {
				at = (at + 1) & uint64(len(t.slots)-1)
			}
			if t.slots[at] == 0 {
				if len(t.words) > len(t.slots)/4 {
					return nil, false
				}
				t.slots[at], t.words = uint16(len(t.words)), append(t.words, word)
				added = append(added, int32(from)+int32(k))
			}
			ids[from+int(k)] = int32(t.slots[at]) - 1
		}
	}
	return added, true
}

func smallHome(word uint64, slots int) uint64 {
	return (word ^ word>>32) * odd3 >> 47 & uint64(slots-1)
}

// guessSmall numbers the words that are at their home, with no branch to mispredict, and returns the others' positions.
func guessSmall[T uint32 | uint64](t *Small, words []T, ids []int32, missed *[256]uint8) []uint8 {
	slots, known, n := t.slots, t.words, 0
	for k, word := range words {
		id := slots[smallHome(uint64(word), len(slots))]
		ids[k], missed[uint8(n)] = int32(id)-1, uint8(k)
		n += int(kernel.Bit(known[id] != uint64(word)) | kernel.Bit(id == 0))
	}
	return missed[:n]
}
