//go:build !purego

#include "textflag.h"

// MATCH stores the places of the byte that fills wanted, among the 64 bytes of Y0 and Y1.
#define MATCH(wanted, at) \
	VPCMPEQB  Y0, wanted, Y2 \
	VPCMPEQB  Y1, wanted, Y3 \
	VPMOVMSKB Y2, AX         \
	VPMOVMSKB Y3, BX         \
	SHLQ      $32, BX        \
	ORQ       BX, AX         \
	MOVQ      AX, at(DI)

// func matchAVX2(masks [][4]uint64, text []byte, set *[4]byte) (ascii bool)
TEXT ·matchAVX2(SB), NOSPLIT, $0-57
	MOVQ         masks_base+0(FP), DI
	MOVQ         masks_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	MOVQ         set+48(FP), AX
	VPBROADCASTB 0(AX), Y4
	VPBROADCASTB 1(AX), Y5
	VPBROADCASTB 2(AX), Y6
	VPBROADCASTB 3(AX), Y7
	VPXOR        Y8, Y8, Y8
	JMP          more

word:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPOR    Y0, Y8, Y8
	VPOR    Y1, Y8, Y8
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	MATCH(Y6, 16)
	MATCH(Y7, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI

more:
	DECQ      CX
	JGE       word
	VPMOVMSKB Y8, AX
	TESTL     AX, AX
	SETEQ     ascii+56(FP)
	VZEROUPPER
	RET

// NEXT stores the position of the lowest bit of AX, and clears that bit.
#define NEXT(at) \
	TZCNTQ AX, BX \
	BLSRQ  AX, AX \
	ADDL   DX, BX \
	MOVL   BX, at(DI)

// Positions are written eight at a time, needed or not, which spares most branches.
// func positionsBMI(out []int32, masks []uint64, first int32)
TEXT ·positionsBMI(SB), NOSPLIT, $0-52
	MOVQ out_base+0(FP), DI
	MOVQ masks_base+24(FP), SI
	MOVQ masks_len+32(FP), CX
	MOVL first+48(FP), DX
	JMP  more

word:
	MOVQ    (SI), AX
	POPCNTQ AX, R8
	LEAQ    (DI)(R8*4), R8

eight:
	NEXT(0)
	NEXT(4)
	NEXT(8)
	NEXT(12)
	NEXT(16)
	NEXT(20)
	NEXT(24)
	NEXT(28)
	ADDQ $32, DI
	CMPQ DI, R8
	JB   eight
	MOVQ R8, DI
	ADDQ $8, SI
	ADDL $64, DX

more:
	DECQ CX
	JGE  word
	RET
