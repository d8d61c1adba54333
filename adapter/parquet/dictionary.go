package parquet

import (
	"sync"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

const (
	dictionaryStep = 4096 // values between looks at whether a dictionary pays
	maxDictionary  = 1 << 20
	// Once a dictionary has not paid, only a small one is tried for some row groups.
	retryEvery, smallDictionary = 4, 1024
)

// A dictionary numbers the values of a leaf by their bytes, batch by batch through a row group.
// Once they do not repeat enough, it leaves the rest of the group without.
type dictionary struct {
	words      *hashtable.Small // one of these while it numbers
	texts      *hashtable.Table
	seen, size int
	missed     bool
	misses     int // in the row groups just before
}

var (
	wordTables = sync.Pool{New: func() any { return new(hashtable.Small) }}
	textTables = sync.Pool{New: func() any { return new(hashtable.Table) }}
)

func (d *dictionary) startGroup() {
	misses := 0
	if d.release(); d.missed {
		misses = d.misses + 1
	}
	*d = dictionary{misses: misses}
}

func (d *dictionary) release() {
	if d.words != nil {
		wordTables.Put(d.words)
	} else if d.texts != nil {
		textTables.Put(d.texts)
	}
	d.words, d.texts = nil, nil
}

// A numbering is a buffer's values as places in a dictionary. It is zero if there is none.
type numbering struct {
	indexes []int32
	added   []int32 // where the values that are new to the dictionary first appear
	size    int     // of the dictionary, with them
}

// number takes the next buffer. The group is expected to end with growth times the rows that it then has.
func (d *dictionary) number(a, scratch *rows.Arena, b *buffer, growth float64) numbering {
	if d.missed || b.count == 0 || b.leaf.physical == format.Boolean {
		return numbering{}
	}
	most := int(float64(d.seen+b.count) * growth / 4)
	if d.misses%retryEvery != 0 {
		most = min(most, smallDictionary)
	}
	d.ready(b.leaf.width == 4 || b.leaf.width == 8, most)
	indexes := rows.Alloc[int32](a, b.count)
	for from := 0; from < b.count; from += dictionaryStep {
		step := indexes[from:min(from+dictionaryStep, b.count)]
		scratch.Reset()
		fresh, ok := d.insert(scratch, b, from, step)
		for _, at := range fresh {
			b.fresh = append(b.fresh, int32(from)+at)
		}
		if d.seen, d.size = d.seen+len(step), d.size+len(fresh); !ok || d.size > min(d.seen-d.seen/12, most) {
			d.missed = true
			d.release()
			return numbering{}
		}
	}
	return numbering{indexes, b.fresh, d.size}
}

func (d *dictionary) ready(words bool, most int) {
	switch {
	case words && d.words == nil:
		d.words = wordTables.Get().(*hashtable.Small)
		d.words.Reset(max(most, smallDictionary))
	case !words && d.texts == nil:
		d.texts = textTables.Get().(*hashtable.Table)
		d.texts.Reset()
	case d.size < smallDictionary:
	case words:
		d.words.Load()
	default:
		d.texts.Load()
	}
}

// insert numbers a buffer's values from the given one on. It returns where those that are new
// first appear, and whether the dictionary can still be used.
func (d *dictionary) insert(a *rows.Arena, b *buffer, from int, indexes []int32) (added []int32, ok bool) {
	switch b.leaf.width {
	case 4:
		return hashtable.InsertSmall(a, d.words, unsafecast.Slice[uint32](b.data)[from:], indexes)
	case 8:
		return hashtable.InsertSmall(a, d.words, unsafecast.Slice[uint64](b.data)[from:], indexes)
	}
	added = d.insertTexts(a, b.texts(a, from, from+len(indexes)), indexes)
	return added, len(d.texts.Keys().Data) <= maxDictionary
}

// insertTexts gives the table only one of each value, if there are few.
func (d *dictionary) insertTexts(a *rows.Arena, values rows.Column, indexes []int32) (added []int32) {
	var own []int32
	count := 0
	if d.size < smallDictionary {
		own, count = hashtable.Few(a, values.Len, []keys.Field{{}}, []rows.Column{values})
	}
	if count == 0 {
		return d.texts.Insert(a, &values, hashtable.Hashes(a, &values), indexes)
	}
	firsts, places := hashtable.Firsts(a, own, count), rows.Alloc[int32](a, count)
	values = values.Take(a, firsts)
	added = d.texts.Insert(a, &values, hashtable.Hashes(a, &values), places)
	for i, k := range own {
		indexes[i] = places[k]
	}
	return rows.Gather(a, firsts, added)
}
