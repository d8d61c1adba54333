package parquet

import (
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

const (
	dictionaryStep = 4096 // values between looks at whether a dictionary pays
	maxDictionary  = 1 << 20
	retryEvery     = 4 // row groups, once a large dictionary has not paid
)

// A dictionary numbers the values of a leaf by their bytes, batch by batch through a row group.
// Once they do not repeat enough, it leaves the rest of the group without.
type dictionary struct {
	table  *hashtable.Table
	seen   int
	missed bool
	misses int // in the row groups just before
}

var tables = sync.Pool{New: func() any { return new(hashtable.Table) }}

func (d *dictionary) startGroup() {
	if d.misses++; !d.missed {
		d.misses = 0
	}
	d.release()
	d.seen, d.missed = 0, false
}

func (d *dictionary) release() {
	if d.table != nil {
		d.table.Reset()
		tables.Put(d.table)
		d.table = nil
	}
}

// A numbering is a buffer's values as places in a dictionary. It is zero if there is none.
type numbering struct {
	indexes []int32
	added   []int32 // where the values that are new to the dictionary first appear
	size    int     // of the dictionary, with them
}

// number takes the next buffer. The group is expected to end with growth times the rows that it then has.
func (d *dictionary) number(a *rows.Arena, b *buffer, growth float64) numbering {
	if d.missed || b.count == 0 || b.leaf.physical == format.Boolean {
		return numbering{}
	}
	if d.table == nil {
		d.table = tables.Get().(*hashtable.Table)
	}
	before, most := d.table.Len(), int(float64(d.seen+b.count)*growth/4)
	indexes := d.numberFew(a, b)
	if indexes == nil && d.misses%retryEvery == 0 {
		indexes = d.numberMany(a, b, most)
	}
	if d.seen += b.count; indexes == nil {
		d.missed = true
		d.release()
		return numbering{}
	}
	return numbering{indexes, hashtable.Firsts(a, indexes, before, d.table.Len()), d.table.Len()}
}

// numberFew is for values that repeat a lot within the buffer. Only one of each goes to the table.
func (d *dictionary) numberFew(a *rows.Arena, b *buffer) []int32 {
	values := rows.Column{Type: entry.BytesType, Len: b.count, Data: b.data, Offsets: b.offsets}
	switch width := b.leaf.width; width {
	case 4:
		values.Type, values.Offsets = entry.Int32Type, nil
	case 8:
		values.Type, values.Offsets = entry.Int64Type, nil
	case 16:
		values.Offsets = evenOffsets(a, b.count, width)
	}
	indexes, count := hashtable.Few(a, b.count, []keys.Field{{}}, []rows.Column{values})
	if count == 0 {
		return nil
	}
	distinct, places := values.Take(a, hashtable.Firsts(a, indexes, 0, count)), rows.Alloc[int32](a, count)
	if distinct.Offsets == nil {
		distinct.Offsets = evenOffsets(a, count, b.leaf.width)
	}
	if !d.insert(a, &distinct, places) {
		return nil
	}
	for i, own := range indexes {
		indexes[i] = places[own]
	}
	return indexes
}

func (d *dictionary) numberMany(a *rows.Arena, b *buffer, most int) []int32 {
	indexes := rows.Alloc[int32](a, b.count)
	block, width := rows.Column{Type: entry.BytesType, Data: b.data}, b.leaf.width
	if width > 0 {
		block.Offsets = evenOffsets(a, min(dictionaryStep, b.count), width)
	}
	for from := 0; from < b.count; from += dictionaryStep {
		if block.Len = min(dictionaryStep, b.count-from); width > 0 {
			block.Data = b.data[from*width:]
		} else {
			block.Offsets = b.offsets[from:]
		}
		seen := d.seen + from + block.Len
		if !d.insert(a, &block, indexes[from:][:block.Len]) || d.table.Len() > min(seen-seen/12, most) {
			return nil
		}
	}
	return indexes
}

// insert reports whether the dictionary can still be used.
func (d *dictionary) insert(a *rows.Arena, values *rows.Column, indexes []int32) bool {
	d.table.Insert(values, hashtable.Digests(a, values), indexes)
	entries := d.table.Keys()
	for i, k := range indexes { // if their hashes agree, a table takes a value for one that starts with it
		if values.Offsets[i+1]-values.Offsets[i] != entries.Offsets[k+1]-entries.Offsets[k] {
			return false
		}
	}
	return len(entries.Data) <= maxDictionary
}
