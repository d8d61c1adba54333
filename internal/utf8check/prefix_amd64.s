//go:build !purego

#include "textflag.h"

#define FILL(c, x, y) \
	MOVL $c, AX; \
	VMOVD AX, x; \
	VPBROADCASTB x, y

// CHECK adds to Y7 the faults of the 32 bytes at SI+at. The high bit of a pair's kind must be set
// just where the byte two back leads three or more, or the byte three back leads four.
#define CHECK(at) \
	VMOVDQU (at-1)(SI), Y0; \
	VMOVDQU at(SI), Y2; \
	VPAND Y11, Y0, Y1; \
	VPSRLW $4, Y0, Y0; \
	VPSRLW $4, Y2, Y2; \
	VPAND Y11, Y0, Y0; \
	VPAND Y11, Y2, Y2; \
	VPSHUFB Y0, Y8, Y0; \
	VPSHUFB Y1, Y9, Y1; \
	VPSHUFB Y2, Y10, Y2; \
	VPAND Y1, Y0, Y0; \
	VPAND Y2, Y0, Y0; \
	VMOVDQU (at-2)(SI), Y1; \
	VMOVDQU (at-3)(SI), Y2; \
	VPSUBUSB Y12, Y1, Y1; \
	VPSUBUSB Y13, Y2, Y2; \
	VPOR Y2, Y1, Y1; \
	VPAND Y14, Y1, Y1; \
	VPXOR Y1, Y0, Y0; \
	VPOR Y0, Y7, Y7

// func validAVX2(text *byte, n int, faults *[3][16]byte) bool
TEXT ·validAVX2(SB), NOSPLIT, $0-25
	MOVQ           text+0(FP), SI
	MOVQ           n+8(FP), CX
	MOVQ           faults+16(FP), DX
	VBROADCASTI128 (DX), Y8
	VBROADCASTI128 16(DX), Y9
	VBROADCASTI128 32(DX), Y10
	FILL(0x0F, X11, Y11)
	FILL(0x60, X12, Y12)
	FILL(0x70, X13, Y13)
	FILL(0x80, X14, Y14)
	VPXOR          Y7, Y7, Y7

loop:
	// ASCII after ASCII needs no more.
	VMOVDQU   (SI), Y0
	VPOR      32(SI), Y0, Y0
	VPMOVMSKB Y0, AX
	MOVBLZX   -1(SI), BX
	ANDL      $0x80, BX
	ORL       BX, AX
	JZ        next
	CHECK(0)
	CHECK(32)

next:
	ADDQ   $64, SI
	SUBQ   $64, CX
	JNZ    loop
	VPTEST Y7, Y7
	SETEQ  ret+24(FP)
	VZEROUPPER
	RET
