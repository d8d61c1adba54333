package hashtable

import "github.com/rowmill/rowmill/rows"

// A Snapshot knows the keys that a table had, and may be used while others are inserted.
//
// It shares the table's buckets, which change as it reads them. That is safe, since a slot only
// suggests a key to compare with, and the keys that it has never change.
type Snapshot struct{ table Table }

// Snapshot returns one that lasts until the table is reset.
func (t *Table) Snapshot() *Snapshot { return &Snapshot{*t} }

// Guess sets the ids of nearly all keys that it knows, and returns the positions of the others.
func (s *Snapshot) Guess(a *rows.Arena, keys *rows.Column, hashes []uint64, ids []int32) []int32 {
	open := rows.Alloc[int32](a, len(hashes))[:0]
	for i := range s.table.guess(keys, hashes, ids, false) {
		open = append(open, int32(i))
	}
	return open
}
