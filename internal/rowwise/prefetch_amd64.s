//go:build !purego

#include "textflag.h"

// func prefetch(at unsafe.Pointer, size int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ       at+0(FP), SI
	MOVQ       size+8(FP), CX
	PREFETCHT0 (SI)
	PREFETCHT0 -1(SI)(CX*1)
	SHRQ       $1, CX
	PREFETCHT0 (SI)(CX*1)
	RET
