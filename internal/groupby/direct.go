package groupby

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A direct remembers the groups of integer keys that lie close together, as ids do, so that a key
// is encoded and hashed only once. With it, one table keeps up with a few cores.
type direct struct {
	ids   []int32 // by key-least: the group's number plus one
	least int64
}

const (
	directCores = 4
	maxDirect   = 1 << 22
	// directPerRow is how many entries each row or group justifies.
	directPerRow = 512
)

func (g *grouping) hasIntegerKey(chunk rows.Rows) bool {
	return len(g.names) == 1 && chunk.ColumnOrNull(g.names[0]).Type.Kind == entry.KindInt64
}

// numberDirectly numbers rows that have an integer key, and returns those that start a group.
func (t *table) numberDirectly(a *rows.Arena, kept rows.Rows, ids []int32) []int32 {
	column := kept.ColumnOrNull(t.names[0])
	keys := rows.Values[int64](&column)
	missed := t.direct.find(a, keys, column.Valid, ids)
	if len(missed) == 0 {
		return nil
	}
	b := batch{kept: kept.In(a).Take(missed)}
	b.encode(a, &t.grouping)
	added := t.numberRest(a, &b, missed, ids)
	most := min(maxDirect, t.tableMemory()/16, directPerRow*(len(ids)+t.index.Len()))
	for _, row := range missed {
		if !column.IsNull(int(row)) && !t.direct.set(keys[row], ids[row], uint64(most)) {
			t.sparse.Store(true)
			break
		}
	}
	return added
}

// find sets the ids that it knows, and returns the positions of the others.
func (d *direct) find(a *rows.Arena, keys []int64, valid rows.Bitmap, ids []int32) []int32 {
	known, least := d.ids, d.least
	for i, key := range keys[:len(ids)] {
		if at := uint64(key - least); at < uint64(len(known)) && (valid == nil || valid.Get(i)) {
			ids[i] = known[at] - 1
		} else {
			ids[i] = -1
		}
	}
	missed, n := rows.Alloc[int32](a, len(ids)), 0
	for i, id := range ids {
		missed[n] = int32(i)
		n += int(uint32(id) >> 31)
	}
	return missed[:n]
}

// set fails if the key would need more than most entries. Keys wrap around, which does no harm.
func (d *direct) set(key int64, id int32, most uint64) bool {
	if d.ids == nil {
		d.least = key
	}
	if size, at := uint64(len(d.ids)), uint64(key-d.least); at >= size {
		need := at // less one
		if int64(at) < 0 {
			need = size - at - 1
		}
		if need >= most {
			return false
		}
		larger, shift := make([]int32, max(need+1, min(2*size, most))), 0
		if int64(at) < 0 {
			shift = len(larger) - len(d.ids)
		}
		copy(larger[shift:], d.ids)
		d.ids, d.least = larger, d.least-int64(shift)
	}
	d.ids[key-d.least] = id + 1
	return true
}
