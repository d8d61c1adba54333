package grow

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func adviseHuge(memory []byte) {
	page := os.Getpagesize()
	memory = memory[int(-uintptr(unsafe.Pointer(&memory[0])))&(page-1):]
	_ = unix.Madvise(memory[:len(memory)&^(page-1)], unix.MADV_HUGEPAGE) // only advice
}
