package keys

import "github.com/rowmill/rowmill/rows"

// Members lists the positions in ids of each id from 0 up to n, in order: members[starts[id]:starts[id+1]].
func Members(a *rows.Arena, ids []int32, n int) (starts, members []int32) {
	next := rows.Zeroed[int32](a, n+2)
	for _, id := range ids {
		if id >= 0 {
			next[id+2]++
		}
	}
	for id := range n {
		next[id+2] += next[id+1]
	}
	members = rows.Alloc[int32](a, int(next[n+1]))
	for at, id := range ids {
		if id >= 0 {
			members[next[id+1]] = int32(at)
			next[id+1]++
		}
	}
	return next[:n+1], members
}
