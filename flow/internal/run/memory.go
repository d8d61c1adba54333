package run

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

var machineMemory = sync.OnceValue(func() int64 {
	total, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return 2 << 30
	}
	return int64(total)
})

// barrierMemory is what is left of the limit for the barriers, once the chunks in flight
// are allowed for and the collector has room to double the heap.
func (r *run) barrierMemory() int64 {
	const perChunk = 2 << 20
	limit := r.Memory
	if limit == 0 {
		limit = machineMemory() / 2
	}
	return max(limit/2-int64(r.Workers+2)*perChunk, limit/8)
}
