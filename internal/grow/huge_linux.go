package grow

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	heapStep = 4 << 20 // the runtime maps its heap in such steps, at rising addresses
	// smallHeap is how far the heap grows in small pages. A job that needs no more gains little from
	// huge ones, and loses on a virtual machine that must first get each back from its host.
	smallHeap = 32 << 20
)

// The first address that was seen, and the end of the last advice.
var heapStart, advised atomic.Uintptr

// adviseHuge asks for huge pages, whose first touch costs a tenth as much for each byte. It does so
// for a large array, and for each step by which a large heap grows, whatever else comes to lie there.
func adviseHuge(start, size uintptr) {
	heapStart.CompareAndSwap(0, start)
	from, to := start&^(heapStep-1), (start+size+heapStep-1)&^(heapStep-1)
	if to > max(heapStart.Load()+smallHeap, advised.Load()) {
		advised.Store(to)
	} else if size < hugeFrom {
		return
	}
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE) // only advice
}
