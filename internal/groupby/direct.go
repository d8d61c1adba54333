package groupby

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/rows"
)

// A table remembers the groups of integer keys that lie close together, so that a key is encoded
// and hashed only once. It then keeps up with a few cores.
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
	t.direct.Find(keys, column.Valid, ids)
	missed := hashtable.Missing(a, ids)
	if len(missed) == 0 {
		return nil
	}
	b := batch{kept: kept.In(a).Take(missed)}
	b.encode(a, &t.grouping)
	added := t.numberRest(a, &b, missed, ids)
	most := min(maxDirect, t.tableMemory()/16, directPerRow*(len(ids)+t.index.Len()))
	for _, row := range missed {
		if column.IsNull(int(row)) {
			continue
		} else if !t.direct.Cover(keys[row], uint64(most)) {
			t.sparse.Store(true)
			break
		}
		t.direct.Number(keys[row], ids[row])
	}
	return added
}
