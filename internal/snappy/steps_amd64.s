//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func decodeShort(dst, src []byte, in, out int, table *[256]element) (nextIn, nextOut int)
TEXT ·decodeShort(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), R12
	MOVQ dst_len+8(FP), R13
	LEAQ -const_margin(R12)(R13*1), R13   // the last place to write from
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R14
	LEAQ -const_margin-2(SI)(R14*1), R14  // the last place to read from
	ADDQ in+48(FP), SI
	MOVQ out+56(FP), DI
	ADDQ R12, DI
	MOVQ table+64(FP), R15
	MOVBLZX (SI), AX

	PCALIGN $64
element:
	CMPQ SI, R14
	JGT  done
	CMPQ DI, R13
	JGT  done

	MOVL    element_length(R15)(AX*8), R8
	MOVWLZX 1(SI), R9
	ANDW    element_mask(R15)(AX*8), R9
	ADDW    element_high(R15)(AX*8), R9
	CMPL    R9, R8
	JLT     done
	MOVQ    DI, BX
	SUBQ    R9, BX
	CMPQ    BX, R12
	JLT     done

	// Load the next tag both for a literal and for a copy, and choose afterwards.
	MOVL    AX, DX
	SHRL    $2, DX
	ANDL    $3, AX
	LEAQ    1(SI), R9
	MOVBLZX 2(SI)(DX*1), R10
	LEAQ    2(SI)(DX*1), DX
	MOVBLZX 1(SI)(AX*1), R11
	LEAQ    1(SI)(AX*1), SI
	CMOVLEQ R10, R11
	CMOVQEQ DX, SI
	CMOVQEQ R9, BX
	MOVL    R11, AX

	VMOVDQU (BX), Y0
	VMOVDQU Y0, (DI)
	ADDQ    R8, DI
	CMPL    R8, $32
	JLE     element
	VMOVDQU -32(BX)(R8*1), Y0
	VMOVDQU Y0, -32(DI)
	JMP     element

done:
	SUBQ src_base+24(FP), SI
	SUBQ R12, DI
	MOVQ SI, nextIn+72(FP)
	MOVQ DI, nextOut+80(FP)
	VZEROUPPER
	RET

// SAME sets count to how many of the 32 bytes at two places agree, before the first that does not.
#define SAME(here, there, count) \
	VMOVDQU   here, Y0       \
	VPCMPEQB  there, Y0, Y0  \
	VPMOVMSKB Y0, count      \
	NOTL      count          \
	TZCNTL    count, count

// func encodeSteps(out, block []byte, live []stream, rounds int) (left int)
TEXT ·encodeSteps(SB), NOSPLIT, $0-88
	MOVQ  out_base+0(FP), DI
	MOVQ  block_base+24(FP), SI
	MOVQ  live_len+56(FP), R13
	IMULQ $stream__size, R13
	ADDQ  live_base+48(FP), R13
	MOVQ  rounds+72(FP), R14

	// Each loop over the streams is short, which lets the processor overlap their loads.
round:
	MOVQ live_base+48(FP), R15

	PCALIGN $32
lookup:
	MOVQ    stream_at(R15), AX
	CMPQ    AX, stream_last(R15)
	JGT     done
	IMUL3L  $-0x61C8864F, (SI)(AX*1), DX
	SHRL    $(32-const_tableBits), DX
	MOVQ    stream_table(R15), R8
	MOVWLZX (R8)(DX*2), CX
	MOVW    AX, (R8)(DX*2)
	SUBL    CX, AX
	MOVWLZX AX, AX
	MOVQ    AX, stream_offset(R15)
	ADDQ    $stream__size, R15
	CMPQ    R15, R13
	JNE     lookup
	MOVQ    live_base+48(FP), R15

	PCALIGN $32
compare:
	MOVQ stream_at(R15), AX
	MOVQ AX, DX
	SUBQ stream_offset(R15), DX
	SAME((SI)(AX*1), (SI)(DX*1), CX)
	MOVQ CX, stream_length(R15)
	ADDQ $stream__size, R15
	CMPQ R15, R13
	JNE  compare
	MOVQ live_base+48(FP), R15

	PCALIGN $32
write:
	MOVQ stream_at(R15), AX
	MOVQ stream_offset(R15), BX
	MOVQ stream_length(R15), CX
	CMPL CX, $32
	JEQ  longer

measured:
	// Write the literal so far and a copy. They count only if the match is long enough.
	MOVQ    stream_literal(R15), R8
	MOVQ    stream_out(R15), R9
	MOVQ    AX, R10
	SUBQ    R8, R10
	LEAL    -4(R10*4), DX
	MOVB    DX, (DI)(R9*1)
	VMOVDQU (SI)(R8*1), Y1
	VMOVDQU Y1, 1(DI)(R9*1)
	CMPL    R10, $32
	JEQ     full
	CMPL    R10, $1
	SBBQ    $-1, R10 // with its tag, unless it is empty
	ADDQ    R9, R10

copy:
	MOVL    BX, DX
	SHLL    $8, DX
	LEAL    -2(DX)(CX*4), R11 // with a two-byte offset
	MOVL    BX, R12
	SHRL    $8, R12
	SHLL    $5, R12
	LEAL    -15(DX)(CX*4), DX
	ADDL    R12, DX           // with a one-byte offset
	LEAL    -12(CX), R12
	SUBL    $2048, BX
	ANDL    BX, R12           // is negative if that form can hold it
	CMOVLMI DX, R11
	MOVL    R11, (DI)(R10*1)
	SHRL    $31, R12
	ADDQ    $3, R10
	SUBQ    R12, R10

	LEAQ    (AX)(CX*1), DX
	INCQ    AX
	CMPL    CX, $4
	CMOVQGE DX, AX
	CMOVQGE DX, R8
	CMOVQGE R10, R9
	MOVQ    AX, stream_at(R15)
	MOVQ    R8, stream_literal(R15)
	MOVQ    R9, stream_out(R15)

	ADDQ $stream__size, R15
	CMPQ R15, R13
	JNE  write
	DECQ R14
	JNZ  round
	JMP  done

longer:
	XORL  CX, CX
	TESTL BX, BX // a place matches itself, which is of no use
	JZ    measured
	MOVQ  AX, DX
	SUBQ  BX, DX
	SAME(32(SI)(AX*1), 32(SI)(DX*1), CX)
	ADDL  $32, CX
	JMP   measured

full:
	MOVQ AX, R8 // the literal counts in any case
	ADDQ $33, R9
	MOVQ R9, R10
	JMP  copy

done:
	MOVQ R14, left+80(FP)
	VZEROUPPER
	RET
