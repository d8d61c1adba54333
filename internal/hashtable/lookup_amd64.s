//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Both functions take at least one key.

// func pickAVX2(buckets []bucket, hashes []uint64, l *lookup, numbers, last uint32)
TEXT ·pickAVX2(SB), NOSPLIT, $0-64
	MOVQ         buckets_base+0(FP), BX
	MOVQ         buckets_len+8(FP), R8
	DECQ         R8
	MOVQ         hashes_base+24(FP), SI
	MOVQ         hashes_len+32(FP), R9
	MOVQ         l+48(FP), DI
	MOVL         numbers+56(FP), AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	MOVL         last+60(FP), R10
	MOVQ         $-const_ahead, CX

next:
	LEAQ       const_ahead(CX), AX
	CMPQ       AX, R9
	JGE        fetched
	MOVL       (SI)(AX*8), AX
	ANDL       R8, AX
	SHLQ       $5, AX
	CMPB       lookup_writes(DI), $0
	JNE        claim
	PREFETCHT0 (BX)(AX*1)

fetched:
	TESTQ        CX, CX
	JS           picked
	MOVL         (SI)(CX*8), AX
	ANDL         R8, AX
	SHLQ         $5, AX
	VPBROADCASTD (SI)(CX*8), Y0
	VPANDN       Y0, Y2, Y0
	VPXOR        (BX)(AX*1), Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPMINUD      X1, X0, X0
	VPSHUFD      $0x4E, X0, X1
	VPMINUD      X1, X0, X0
	VPSHUFD      $0xB1, X0, X1
	VPMINUD      X1, X0, X0
	VMOVD        X0, AX
	DECL         AX
	CMPL         AX, R10
	CMOVLHI      R10, AX
	MOVL         AX, lookup_picked(DI)(CX*4)

picked:
	INCQ CX
	CMPQ CX, R9
	JLT  next
	VZEROUPPER
	RET

claim:
	LONG $0x030C0D0F // PREFETCHW (BX)(AX*1)
	JMP  fetched

// func confirmAVX2(stored []byte, bounds []int32, data unsafe.Pointer, offsets []int32, l *lookup) int
TEXT ·confirmAVX2(SB), NOSPLIT, $0-96
	MOVQ stored_base+0(FP), BX
	MOVQ bounds_base+24(FP), R8
	MOVQ data+48(FP), SI
	MOVQ offsets_base+56(FP), R9
	MOVQ offsets_len+64(FP), R10
	DECQ R10
	MOVQ l+80(FP), DI
	MOVQ $(-2*const_ahead), CX
	XORL R11, R11                 // the open keys

next:
	MOVL       (lookup_picked+8*const_ahead)(DI)(CX*4), AX
	PREFETCHT0 (R8)(AX*4)
	CMPQ       CX, $-const_ahead
	JLT        confirmed
	MOVL       (lookup_picked+4*const_ahead)(DI)(CX*4), AX
	MOVL       (R8)(AX*4), AX
	PREFETCHT0 (BX)(AX*1)
	PREFETCHT0 (const_short-1)(BX)(AX*1)
	TESTQ      CX, CX
	JS         confirmed

	MOVL lookup_picked(DI)(CX*4), AX
	MOVL (R8)(AX*4), R12             // where the stored key is
	MOVL 4(R8)(AX*4), DX
	SUBL R12, DX
	MOVL (R9)(CX*4), R13             // where the key is
	MOVL 4(R9)(CX*4), R14
	SUBL R13, R14                    // its size
	XORL R14, DX                     // not 0 if they differ
	CMPL R14, $const_short
	JHI  long

tail:
	VMOVDQU   (SI)(R13*1), Y0
	VPCMPEQB  (BX)(R12*1), Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BZHIL     R14, AX, AX
	ORL       AX, DX

compared:
	MOVL CX, lookup_open(DI)(R11*4)
	NEGL DX
	ADCQ $0, R11

confirmed:
	INCQ CX
	CMPQ CX, R10
	JLT  next
	MOVQ R11, ret+88(FP)
	VZEROUPPER
	RET

long:
	TESTL     DX, DX
	JNZ       compared
	VMOVDQU   (SI)(R13*1), Y0
	VPCMPEQB  (BX)(R12*1), Y0, Y0
	VPMOVMSKB Y0, DX
	NOTL      DX
	ADDL      $const_short, R12
	ADDL      $const_short, R13
	SUBL      $const_short, R14
	CMPL      R14, $const_short
	JHI       long
	JMP       tail
