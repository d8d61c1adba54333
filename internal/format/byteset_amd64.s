//go:build !purego

#include "textflag.h"

// MATCH sets a bit in mask for each member among the 16 bytes at offset.
#define MATCH(offset, mask) \
	MOVOU    offset(SI)(AX*1), X5 \
	MOVO     X4, X6               \
	PSUBUSB  X5, X6               \
	PADDUSB  X8, X6               \
	MOVO     X5, X7               \
	PCMPEQB  X0, X7               \
	POR      X7, X6               \
	MOVO     X5, X7               \
	PCMPEQB  X1, X7               \
	POR      X7, X6               \
	MOVO     X5, X7               \
	PCMPEQB  X2, X7               \
	POR      X7, X6               \
	PCMPEQB  X3, X5               \
	POR      X5, X6               \
	PMOVMSKB X6, mask

// func nextSSE2(s *byteSet, data []byte, from int) int
TEXT ·nextSSE2(SB), NOSPLIT, $0-48
	MOVQ  s+0(FP), DI
	MOVQ  data_base+8(FP), SI
	MOVQ  data_len+16(FP), DX
	MOVQ  from+32(FP), AX
	MOVOU 0(DI), X0
	MOVOU 16(DI), X1
	MOVOU 32(DI), X2
	MOVOU 48(DI), X3
	MOVOU 64(DI), X4

	// Adding 0x7F sets the top bit of any difference from the limit that is not zero.
	MOVQ       $0x7F7F7F7F7F7F7F7F, BX
	MOVQ       BX, X8
	PUNPCKLQDQ X8, X8

loop:
	CMPQ AX, DX
	JGE  done
	MATCH(0, BX)
	MATCH(16, CX)
	ADDQ $32, AX
	SHLL $16, CX
	ORL  CX, BX
	JZ   loop
	BSFL BX, BX
	LEAQ -32(AX)(BX*1), AX

done:
	CMPQ    AX, DX
	CMOVQGT DX, AX
	MOVQ    AX, ret+40(FP)
	RET
