package parquet

import (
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

// dictionary numbers the values by their bytes, and says where each first appears.
// It returns nil unless they repeat enough.
func (b *buffer) dictionary(a *rows.Arena, table *hashtable.Table) (indexes, firsts []int32) {
	if b.count == 0 || b.leaf.physical == format.Boolean {
		return nil, nil
	}
	values := rows.Column{Type: entry.BytesType, Len: b.count, Data: b.data, Offsets: b.offsets}
	switch width := b.leaf.width; width {
	case 4:
		values.Type = entry.Int32Type
	case 8:
		values.Type = entry.Int64Type
	case 16:
		values.Offsets = evenOffsets(a, b.count, width)
	}
	indexes, count := hashtable.Few(a, b.count, []keys.Field{{}}, []rows.Column{values})
	if count == 0 && b.misses%retryEvery == 0 {
		indexes, count = b.numberMany(a, table)
	}
	if count == 0 {
		b.misses++
		return nil, nil
	}
	b.misses = 0
	return indexes, hashtable.Firsts(a, indexes, 0, count)
}

func (b *buffer) numberMany(a *rows.Arena, table *hashtable.Table) (indexes []int32, count int) {
	table.Reset()
	indexes = rows.Alloc[int32](a, b.count)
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
		table.Insert(&block, hashtable.Digests(a, &block), indexes[from:])
		if seen := from + block.Len; table.Len() > min(seen-seen/12, b.count/4) || len(table.Keys().Data) > maxDictionary {
			return nil, 0
		}
	}
	if width == 0 && !sameLengths(b.offsets, table.Keys().Offsets, indexes) {
		return nil, 0
	}
	return indexes, table.Len()
}

// sameLengths guards against a value that was taken for another of which it is the start. A
// table's keys never are, so it does not check that when their hashes agree.
func sameLengths(values, entries, indexes []int32) bool {
	for i, k := range indexes {
		if values[i+1]-values[i] != entries[k+1]-entries[k] {
			return false
		}
	}
	return true
}
