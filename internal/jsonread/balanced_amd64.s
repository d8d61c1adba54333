//go:build !purego

#include "textflag.h"
#include "vector_amd64.h"

REPEATED(lowerCase<>, 0x20)
REPEATED(openers<>, 0x7B)
REPEATED(closers<>, 0x7D)

// func balancedAVX2(text []byte) int
//
// It takes 64 bytes at a time, from SI+DI. R8 is the depth and R9 the result. From the bytes
// before, R10 is all ones inside a string, and R11 is 1 after a backslash that escapes.
TEXT ·balancedAVX2(SB), NOSPLIT, $0-32
	MOVQ     text_base+0(FP), SI
	XORL     DI, DI
	XORL     R8, R8
	XORL     R9, R9
	XORL     R10, R10
	XORL     R11, R11
	MOVQ     $0xAAAAAAAAAAAAAAAA, R14
	VPCMPEQB X7, X7, X7

block:
	MOVQ    text_len+8(FP), R13
	SUBQ    DI, R13
	JLE     done
	VMOVDQU (SI)(DI*1), Y0
	VMOVDQU 32(SI)(DI*1), Y1

	// R12 = the escaped bytes. The subtraction carries through each run of backslashes,
	// which marks every other one of them, and the byte after a run of odd length.
	MASK(backslashes<>(SB), Y0, Y1, AX, CX)
	ANDNQ AX, R11, BX
	LEAQ  (BX)(BX*1), DX
	ORQ   R14, DX
	SUBQ  BX, DX
	XORQ  R14, DX
	MOVQ  AX, R12
	ORQ   R11, R12
	XORQ  DX, R12
	ANDQ  AX, DX
	SHRQ  $63, DX
	MOVQ  DX, R11

	// R12 |= the bytes in strings, which follow an odd number of quotes.
	MASK(quotes<>(SB), Y0, Y1, AX, CX)
	ANDNQ      AX, R12, AX
	VMOVQ      AX, X2
	VPCLMULQDQ $0, X7, X2, X2
	VMOVQ      X2, AX
	XORQ       AX, R10
	ORQ        R10, R12
	SARQ       $63, R10

	VPOR  lowerCase<>(SB), Y0, Y0
	VPOR  lowerCase<>(SB), Y1, Y1
	MASK(openers<>(SB), Y0, Y1, BX, CX)
	MASK(closers<>(SB), Y0, Y1, DX, CX)
	ORQ   BX, DX
	ANDNQ DX, R12, DX
	CMPQ  R13, $64
	JAE   brackets
	BZHIQ R13, DX, DX

brackets:
	TESTQ DX, DX
	JZ    next

bracket:
	TZCNTQ  DX, CX
	SHRXQ   CX, BX, AX
	ANDL    $1, AX
	LEAQ    -1(R8)(AX*2), R8
	LEAQ    1(DI)(CX*1), CX
	TESTQ   R8, R8
	JS      done
	CMOVQEQ CX, R9
	BLSRQ   DX, DX
	JNZ     bracket

next:
	ADDQ $64, DI
	JMP  block

done:
	MOVQ R9, ret+24(FP)
	VZEROUPPER
	RET
