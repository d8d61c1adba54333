//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

REPEATED(spaces<>, 0x20)

// MOVE64 copies 64 bytes from SI to DI, through Y0 and Y1.
#define MOVE64 \
	VMOVDQU (SI), Y0; \
	VMOVDQU 32(SI), Y1; \
	VMOVDQU Y0, (DI); \
	VMOVDQU Y1, 32(DI)

// func spansAVX2(data *byte, offsets *int32, src, tags *byte, words []uint64) int
//
// R8 is the row. Its DX bytes go from SI to DI, in whole vectors, which both sides have room for.
TEXT ·spansAVX2(SB), NOSPLIT, $8-64
	MOVQ data+0(FP), R9
	MOVQ offsets+8(FP), R10
	MOVQ src+16(FP), R11
	MOVQ tags+24(FP), R12
	MOVQ words_base+32(FP), R13
	MOVL (R10), DI
	ADDQ R9, DI
	XORL R8, R8

row:
	MOVL  (R13)(R8*8), SI
	MOVL  4(R13)(R8*8), DX
	ADDQ  R11, SI
	TESTB $const_tagRewrite, (R12)(R8*1)
	JNZ   rewrite

plain:
	MOVE64
	CMPQ DX, $64
	JA   longer

last:
	ADDQ DX, DI
	MOVQ DI, AX
	SUBQ R9, AX
	INCQ R8
	MOVL AX, (R10)(R8*4)
	CMPQ R8, words_len+40(FP)
	JLT  row

done:
	MOVQ R8, ret+56(FP)
	VZEROUPPER
	RET

longer:
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $64, DX
	JMP  plain

rewrite:
	TESTB $const_tagRaw, (R12)(R8*1)
	JNZ   compact

unescape:
	MOVE64
	MASK(backslashes<>(SB), Y0, Y1, AX, CX)
	TZCNTQ AX, CX
	CMPQ   CX, DX
	JAE    last
	ADDQ   CX, SI
	ADDQ   CX, DI
	SUBQ   CX, DX
	TESTQ  AX, AX
	JZ     unescape

	MOVBLZX 1(SI), AX
	CMPL    AX, $'u'
	JEQ     done
	LEAQ    ·unescaped(SB), CX
	MOVBLZX (CX)(AX*1), AX
	MOVB    AL, (DI)
	INCQ    DI
	ADDQ    $2, SI
	SUBQ    $2, DX
	JMP     unescape

compact:
	// R14 is all ones inside a string. A value with an escape is left to the caller.
	XORL     R14, R14
	VPCMPEQB X7, X7, X7

window:
	VMOVDQU    (SI), Y0
	MOVL       $32, BP
	CMPQ       DX, BP
	CMOVQLT    DX, BP
	VPCMPEQB   backslashes<>(SB), Y0, Y1
	VPMOVMSKB  Y1, AX
	BZHIL      BP, AX, AX
	JNZ        done
	VPCMPEQB   quotes<>(SB), Y0, Y1
	VPMOVMSKB  Y1, AX
	VMOVQ      AX, X2
	VPCLMULQDQ $0, X7, X2, X2
	VMOVQ      X2, AX
	XORQ       AX, R14
	VPMINUB    spaces<>(SB), Y0, Y1
	VPCMPEQB   Y0, Y1, Y1
	VPMOVMSKB  Y1, BX
	ANDNL      BX, R14, BX
	NOTL       BX
	BZHIL      BP, BX, BX
	SARQ       $63, R14

// KEEP moves those of eight bytes whose bits are set in BL, and shifts the bits out.
#define KEEP(at) \
	MOVQ    $0x0101010101010101, CX; \
	PDEPQ   CX, BX, AX; \
	IMUL3Q  $0xFF, AX, AX; \
	MOVQ    at(SI), CX; \
	PEXTQ   AX, CX, CX; \
	MOVQ    CX, (DI); \
	MOVBLZX BL, AX; \
	POPCNTL AX, AX; \
	ADDQ    AX, DI; \
	SHRL    $8, BX

	KEEP(0)
	KEEP(8)
	KEEP(16)
	KEEP(24)
	ADDQ BP, SI
	SUBQ BP, DX
	JNZ  window
	JMP  last
