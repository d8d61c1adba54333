//go:build !purego

package format

import "golang.org/x/sys/cpu"

// next is [byteSet.nextPortable], in AVX2 where the processor has it.
func (s *byteSet) next(data []byte, from int) int {
	if cpu.X86.HasAVX2 {
		return nextAVX2(s, data, from)
	}
	return s.nextPortable(data, from)
}

// run is [loom.runPortable], in AVX2 where the processor has it.
func (l *loom) run(from, to int) {
	if cpu.X86.HasAVX2 {
		runAVX2(l, from, to)
	} else {
		l.runPortable(from, to)
	}
}

//go:noescape
func nextAVX2(s *byteSet, data []byte, from int) int

//go:noescape
func runAVX2(l *loom, from, to int)
