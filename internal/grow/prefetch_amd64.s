#include "textflag.h"

// func prefetch(base unsafe.Pointer, length, size, reach uintptr, at []int32)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ  base+0(FP), AX
	MOVQ  size+16(FP), BX
	MOVQ  reach+24(FP), DI
	MOVQ  at_base+32(FP), SI
	MOVQ  at_len+40(FP), CX
	ADDQ  AX, DI
	TESTQ CX, CX
	JZ    done

next:
	MOVLQSX    (SI), DX
	IMULQ      BX, DX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 (DI)(DX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET
