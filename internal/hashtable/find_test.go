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
		var digests []Digest
		for _, text := range texts {
			values, digests = append(values, entry.Binary(entry.KindBytes, text)), append(digests, longDigest(42<<32, len(text)))
		}
		return new(rows.ColumnOf(nil, values)), digests, make([]int32, len(texts))
	}
	keys, digests, ids := colliding("the first long key", "the second long key", "the third long key")
	table := Sized(keys)
	table.Insert(keys, digests, ids)
	keys, digests, ids = colliding("the third long key", "the first long", "the first long key", "the second long key")
	if table.Find(keys, digests, ids); !slices.Equal(ids, []int32{2, -1, 0, 1}) {
		t.Errorf("got %v", ids)
	}
}
