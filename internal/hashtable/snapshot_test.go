package hashtable

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/entry"
)

func TestSnapshotGuessesRightWhileTheTableGrows(t *testing.T) {
	const n, step = 20_000, 500
	next := 0
	all := column(n, func() entry.Entry { next++; return entry.String("", fmt.Sprint(next)) })
	hashes := Hashes(nil, &all)
	var table Table
	var guessing sync.WaitGroup
	for known := 0; known < n; known += step {
		snapshot := table.Snapshot()
		guessing.Go(func() {
			ids := make([]int32, n)
			open := snapshot.Guess(nil, &all, hashes, ids)
			for i, id := range ids {
				if _, left := slices.BinarySearch(open, int32(i)); !left && (int(id) != i || i >= known) {
					t.Errorf("with %d keys known, key %d has the number %d", known, i, id)
				}
			}
			if found := n - len(open); found < known*9/10 {
				t.Errorf("it found %d of %d keys", found, known)
			}
		})
		table.Insert(nil, new(all.Slice(nil, known, known+step)), hashes[known:known+step], make([]int32, step))
	}
	guessing.Wait()
}
