package join

import (
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/rows"
)

// What a row has in place of a key's number.
const (
	unmatched = -1
	dropped   = -2 // it is dealt with elsewhere
)

// An index numbers the distinct keys of the right side from 0, as they first appear.
type index struct {
	len    int
	hashed hashtable.Table
	direct *hashtable.Direct // in place of hashed, or nil
}

// maxGap is how many entries of index.direct a row may take.
const maxGap = 8

// newIndex also returns the number of each row's key.
func newIndex(a *rows.Arena, v keyValues) (*index, []int32) {
	x, ids := new(index), rows.Alloc[int32](a, v.n)
	if least, span, ok := integerRange(v); ok && span < maxGap*uint64(v.n) {
		x.direct = new(hashtable.DirectFor(least, int(span)))
		x.insertDirect(v, ids)
	} else {
		encoded, hashes := v.encode(a)
		x.hashed = hashtable.Sized(encoded)
		x.hashed.Insert(a, encoded, hashes, ids)
		x.len = x.hashed.Len()
	}
	return x, v.mask(ids)
}

func integerRange(v keyValues) (least int64, span uint64, ok bool) {
	if len(v.fields) != 1 || v.fields[0].Type.Kind != entry.KindInt64 {
		return 0, 0, false
	}
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for row, key := range rows.Values[int64](&v.columns[0]) {
		if v.matchable(row) {
			least, most = min(least, key), max(most, key)
		}
	}
	return least, uint64(most - least), least <= most
}

func (x *index) insertDirect(v keyValues, ids []int32) {
	for row, key := range rows.Values[int64](&v.columns[0]) {
		if v.matchable(row) {
			ids[row] = x.direct.Number(key, int32(x.len))
			x.len = max(x.len, int(ids[row])+1)
		}
	}
}

// find returns the number of each row's key, or unmatched. Calls may overlap.
func (x *index) find(a *rows.Arena, v keyValues) []int32 {
	ids := rows.Alloc[int32](a, v.n)
	if x.direct != nil {
		x.direct.Find(rows.Values[int64](&v.columns[0]), nil, ids)
	} else {
		encoded, hashes := v.encode(a)
		x.hashed.Find(encoded, hashes, ids)
	}
	return v.mask(ids)
}

// mask marks the rows with a null in their key as unmatched.
func (v keyValues) mask(ids []int32) []int32 {
	if v.valid != nil {
		for row := range ids {
			if !v.valid.Get(row) {
				ids[row] = unmatched
			}
		}
	}
	return ids
}
