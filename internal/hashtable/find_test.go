package hashtable

import (
	"slices"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestFindTellsApartLongKeysOfOneHash(t *testing.T) {
	colliding := func(texts ...string) (*rows.Column, []Digest, []int32) {
		var values []entry.Value
		for _, text := range texts {
			values = append(values, entry.Binary(entry.KindBytes, text))
		}
		return new(rows.ColumnOf(nil, values)), slices.Repeat([]Digest{{42, long}}, len(texts)), make([]int32, len(texts))
	}
	keys, digests, ids := colliding("the first long key", "the second long key", "a third long key")
	table := Sized(keys)
	table.Insert(keys, digests, ids)
	keys, digests, ids = colliding("a third long key", "the missing long key", "the first long key", "the second long key")
	if table.Find(keys, digests, ids); !slices.Equal(ids, []int32{2, -1, 0, 1}) {
		t.Errorf("got %v", ids)
	}
}
