//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func nextAVX2(s *byteSet, data []byte, from int) int
TEXT ·nextAVX2(SB), NOSPLIT, $0-48
	MOVQ         s+0(FP), DI
	MOVQ         data_base+8(FP), SI
	MOVQ         data_len+16(FP), DX
	MOVQ         from+32(FP), AX
	VPBROADCASTQ (byteSet_members+0)(DI), Y0
	VPBROADCASTQ (byteSet_members+8)(DI), Y1
	VPBROADCASTQ (byteSet_members+16)(DI), Y2
	VPBROADCASTQ (byteSet_members+24)(DI), Y3
	VPBROADCASTQ byteSet_limit(DI), Y4

block:
	CMPQ      AX, DX
	JGE       done
	VMOVDQU   (SI)(AX*1), Y5
	VPCMPGTB  Y5, Y4, Y6
	VPANDN    Y6, Y5, Y6     // the comparison is signed, so drop what is not ASCII
	VPCMPEQB  Y5, Y0, Y7
	VPCMPEQB  Y5, Y1, Y8
	VPCMPEQB  Y5, Y2, Y9
	VPCMPEQB  Y5, Y3, Y10
	VPOR      Y7, Y8, Y7
	VPOR      Y9, Y10, Y9
	VPOR      Y7, Y6, Y6
	VPOR      Y9, Y6, Y6
	VPMOVMSKB Y6, BX
	ADDQ      $32, AX
	TESTL     BX, BX
	JZ        block
	TZCNTL    BX, BX
	LEAQ      -32(AX)(BX*1), AX

done:
	CMPQ    AX, DX
	CMOVQGT DX, AX
	MOVQ    AX, ret+40(FP)
	VZEROUPPER
	RET

// OVERCOPY copies CX bytes from SI to DI in blocks of 32, and moves DI past them. It uses DX.
#define OVERCOPY(more, copied) \
	VMOVDQU (SI), Y0       \
	VMOVDQU Y0, (DI)       \
	CMPQ    CX, $32        \
	JA      more           \
copied:                    \
	ADDQ    CX, DI

// OVERCOPY_MORE is the rest of a long OVERCOPY, out of the way of the short ones.
#define OVERCOPY_MORE(more, again, copied) \
more:                          \
	MOVQ    $32, DX            \
again:                         \
	VMOVDQU (SI)(DX*1), Y0     \
	VMOVDQU Y0, (DI)(DX*1)     \
	ADDQ    $32, DX            \
	CMPQ    DX, CX             \
	JB      again              \
	JMP     copied

// func runAVX2(l *loom, from, to int)
TEXT ·runAVX2(SB), NOSPLIT, $0-24
	MOVQ    l+0(FP), R8
	MOVQ    from+8(FP), R9         // the row
	MOVQ    loom_threads(R8), R10
	MOVQ    loom_offsets(R8), R11
	MOVLQSX (R11)(R9*4), DI
	ADDQ    loom_dst(R8), DI

row:
	CMPQ    R9, to+16(FP)
	JGE     done
	MOVQ    loom_open(R8), AX
	MOVQ    AX, (DI)
	ADDQ    loom_openLen(R8), DI
	MOVQ    loom_lists(R8), BX
	MOVQ    loom_shapeOf(R8), AX
	TESTQ   AX, AX
	JZ      list
	MOVLQSX (AX)(R9*4), AX
	LEAQ    (AX)(AX*2), AX
	LEAQ    (BX)(AX*8), BX

list:
	MOVQ  (BX), R12                // the next thread's number
	MOVQ  8(BX), R13               // how many are left
	TESTQ R13, R13
	JZ    close

thread:
	MOVLQSX (R12), BX
	IMUL3Q  $thread__size, BX, BX
	ADDQ    R10, BX
	MOVQ    thread_beforeLen(BX), CX
	TESTQ   CX, CX
	JZ      cell
	MOVQ    thread_before(BX), SI
	OVERCOPY(longBefore, beforeCopied)

cell:
	MOVQ thread_offsets(BX), AX
	MOVL (AX)(R9*4), SI
	MOVL 4(AX)(R9*4), CX
	SUBL SI, CX
	ADDQ thread_data(BX), SI
	OVERCOPY(longCell, cellCopied)
	MOVQ thread_after(BX), AX
	MOVQ AX, (DI)
	ADDQ thread_afterLen(BX), DI
	ADDQ $4, R12
	DECQ R13
	JNZ  thread
	DECQ DI

close:
	MOVQ loom_close(R8), AX
	MOVQ AX, (DI)
	ADDQ loom_closeLen(R8), DI
	MOVQ DI, AX
	SUBQ loom_dst(R8), AX
	INCQ R9
	MOVL AX, (R11)(R9*4)
	JMP  row

	OVERCOPY_MORE(longBefore, beforeBlock, beforeCopied)
	OVERCOPY_MORE(longCell, cellBlock, cellCopied)

done:
	VZEROUPPER
	RET
