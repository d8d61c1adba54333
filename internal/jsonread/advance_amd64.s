//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

REPEATED(controls<>, 0x1F)
REPEATED(zeros<>, 0x30)
REPEATED(highs<>, 0x80)

// ODD marks the backslashes and control characters of in. It overwrites Y4.
#define ODD(in, out) \
	VPMINUB controls<>(SB), in, Y4; \
	VPCMPEQB in, Y4, Y4; \
	VPCMPEQB backslashes<>(SB), in, out; \
	VPOR Y4, out, out

// DIGITS passes over up to 8 digits at R9, and appends them to the number in DX.
// It leaves their count in CX, and overwrites AX and R11.
#define DIGITS \
	MOVQ (R9), AX; \
	XORQ zeros<>(SB), AX; \
	MOVQ $0x7676767676767676, CX; \
	ADDQ AX, CX; \
	ORQ AX, CX; \
	ANDQ highs<>(SB), CX; \
	TZCNTQ CX, CX; \
	SHRQ $3, CX; \
	ADDQ CX, R9; \
	LEAQ ·digitShifts(SB), R11; \
	IMULQ (R11)(CX*8), AX; \
	IMUL3Q $2561, AX, AX; \
	SHRQ $8, AX; \
	ANDQ pairs<>(SB), AX; \
	IMUL3Q $6553601, AX, AX; \
	SHRQ $16, AX; \
	ANDQ fours<>(SB), AX; \
	IMULQ eights<>(SB), AX; \
	SHRQ $32, AX; \
	LEAQ ·tens(SB), R11; \
	IMULQ (R11)(CX*8), DX; \
	ADDQ AX, DX

DATA pairs<>(SB)/8, $0x00FF00FF00FF00FF
GLOBL pairs<>(SB), RODATA|NOPTR, $8
DATA fours<>(SB)/8, $0x0000FFFF0000FFFF
GLOBL fours<>(SB), RODATA|NOPTR, $8
DATA eights<>(SB)/8, $(10000<<32+1)
GLOBL eights<>(SB), RODATA|NOPTR, $8

// func advanceAVX2(c *cursor, src *byte)
//
// DI is the key, R8 the row, BX the text and SI the value's start. R9 moves through the value.
// A value's code leaves its tag in R10 and its word in DX.
//
// R12 is 0 outside nested values. Inside one, it is a stack of bits under a leading 1, in which
// 1 stands for an object and 0 for an array; R13 is where the outermost starts, and R14 its tag.
TEXT ·advanceAVX2(SB), NOSPLIT, $8-16
	MOVQ c+0(FP), AX
	MOVQ src+8(FP), BX
	MOVQ cursor_key(AX), DI
	MOVQ cursor_at(AX), SI
	MOVQ cursor_row(AX), R8
	ADDQ BX, SI
	MOVQ SI, R9
	XORL R12, R12
	CMPB cursor_ended(AX), $0
	JNE  lead

value:
	MOVBLZX (SI), AX
	CMPL AX, $'"'
	JNE  notString

	// The end of a short string waits only for the search for its quote.
	LEAQ      1(SI), R9
	MOVL      $const_tagString, R10
	VMOVDQU   1(SI), Y0
	VPCMPEQB  quotes<>(SB), Y0, Y1
	VPMOVMSKB Y1, AX
	ODD(Y0, Y2)
	VPMOVMSKB Y2, CX
	TZCNTL    AX, DX
	JCS       longString
	BLSMSKL   AX, AX
	TESTL     AX, CX
	JNZ       longString
	LEAQ      2(SI)(DX*1), R9

span:
	// DX is the length of a string's content.
	SHLQ $32, DX
	SUBQ BX, SI
	LEAQ 1(DX)(SI*1), DX

store:
	TESTQ R12, R12
	JNZ   inside

cell:
	MOVQ (key_cells+cells_tags)(DI), AX
	MOVQ (key_cells+cells_words)(DI), CX
	MOVB R10, (AX)(R8*1)
	MOVQ DX, (CX)(R8*8)

lead:
	MOVQ      key_leadSize(DI), DX
	VMOVDQU   (R9), Y0
	VPCMPEQB  key_lead(DI), Y0, Y0
	VPMOVMSKB Y0, AX
	LEAQ      -1(DX), CX
	CMPQ      CX, $32
	JAE       longLead

compare:
	NOTQ  AX
	BZHIQ DX, AX, AX
	JNZ   unforeseen
	MOVQ  key_next(DI), CX
	LEAQ  (R9)(DX*1), SI
	TESTQ CX, CX
	JZ    closed
	MOVQ  (key_cells+cells_tags)(CX), AX
	CMPB  (AX)(R8*1), $const_tagAbsent
	JNE   unforeseen
	MOVQ  CX, DI
	JMP   value

longLead:
	TESTQ     DX, DX
	JZ        unforeseen
	VMOVDQU   32(R9), Y0
	VPCMPEQB  (key_lead+32)(DI), Y0, Y0
	VPMOVMSKB Y0, CX
	SHLQ      $32, CX
	ORQ       CX, AX
	JMP       compare

notString:
	CMPL AX, $'9'
	JA   literal
	MOVQ SI, R9
	CMPL AX, $'-'
	JBE  belowDigits

number:
	// BP is where the digits start.
	MOVQ R9, BP
	CMPB (R9), $'0'
	JEQ  zero
	XORL DX, DX

whole:
	DIGITS
	CMPQ CX, $8
	JEQ  whole
	CMPQ R9, BP
	JEQ  leave

afterWhole:
	MOVBLZX (R9), AX
	CMPL    AX, $'.'
	JEQ     point
	ORL     $0x20, AX
	CMPL    AX, $'e'
	JEQ     leave
	ADDQ    $18, BP
	CMPQ    R9, BP
	JA      leave
	MOVL    $const_tagInt, R10
	CMPB    (SI), $'-'
	JNE     store
	NEGQ    DX
	JZ      leave // only a float keeps the sign of -0
	JMP     store

belowDigits:
	JNE  space
	INCQ R9
	JMP  number

zero:
	// A digit after it is no lead, so the caller finds it.
	INCQ R9
	XORL DX, DX
	JMP  afterWhole

point:
	INCQ R9
	MOVQ R9, R10

fraction:
	DIGITS
	CMPQ CX, $8
	JEQ  fraction

	// Up to 15 digits always come back from a float, and one division finds it.
	NEGQ       R10
	ADDQ       R9, R10
	JZ         leave
	MOVBLZX    (R9), AX
	ORL        $0x20, AX
	CMPL       AX, $'e'
	JEQ        leave
	ADDQ       $16, BP
	CMPQ       R9, BP
	JA         longFraction
	LEAQ       ·floatTens(SB), AX
	VCVTSI2SDQ DX, X14, X0
	VDIVSD     (AX)(R10*8), X0, X0
	VMOVQ      X0, DX
	MOVL       $const_tagFloat, R10

sign:
	XORL  AX, AX
	CMPB  (SI), $'-'
	SETEQ AL
	SHLQ  $63, AX
	ORQ   AX, DX
	JMP   store

longFraction:
	// Up to 19 digits have not wrapped around.
	ADDQ $4, BP
	CMPQ R9, BP
	JA   unconverted
	MOVQ DX, AX
	SHRQ $const_placesShift, AX
	JNZ  unconverted
	SHLQ $const_placesShift, R10
	ORQ  R10, DX
	MOVL $(const_tagFloat|const_tagRewrite), R10
	JMP  sign

unconverted:
	TESTQ R12, R12
	JZ    leave

inside:
	MOVBLZX (R9), AX
	LEAQ    1(R9), SI
	CMPL    AX, $','
	JEQ     item
	MOVL    R12, CX
	ANDL    $1, CX
	SHLL    $5, CX
	ADDL    $']', CX
	CMPL    AX, CX
	JNE     leave

pop:
	MOVQ SI, R9
	SHRQ $1, R12
	CMPQ R12, $1
	JNE  inside
	XORL R12, R12
	MOVQ R9, DX
	SUBQ R13, DX
	SHLQ $32, DX
	SUBQ BX, R13
	ADDQ R13, DX
	MOVL R14, R10
	JMP  cell

open:
	TESTQ R12, R12
	JS    leave
	JNZ   push
	MOVL  $1, R12
	MOVQ  SI, R13
	MOVL  $const_tagRaw, R14

push:
	BTL  $5, AX
	ADCQ R12, R12
	ADDL $2, AX
	INCQ SI
	CMPB AL, (SI)
	JNE  item
	INCQ SI
	JMP  pop

item:
	TESTL $1, R12
	JZ    value

name:
	// It takes a key of up to 31 plain bytes, with its colon right behind it.
	CMPB      (SI), $'"'
	JNE       spacedName
	VMOVDQU   1(SI), Y0
	VPCMPEQB  quotes<>(SB), Y0, Y1
	VPMOVMSKB Y1, AX
	ODD(Y0, Y2)
	VPMOVMSKB Y2, CX
	TZCNTL    AX, DX
	JCS       leave
	BLSMSKL   AX, AX
	TESTL     AX, CX
	JNZ       leave
	LEAQ      3(SI)(DX*1), SI
	CMPB      -1(SI), $':'
	JEQ       value
	JMP       leave

spacedName:
	CMPB (SI), $' '
	JNE  leave
	INCQ SI
	ORL  $const_tagRewrite, R14
	JMP  name

space:
	CMPL AX, $' '
	JNE  leave
	INCQ SI
	ORL  $const_tagRewrite, R14
	JMP  value

literal:
	MOVL AX, CX
	ORL  $0x20, CX
	CMPL CX, $'{'
	JEQ  open
	MOVL (SI), CX
	LEAQ 4(SI), R9
	XORL DX, DX
	MOVL $const_tagNull, R10
	CMPL CX, $0x6C6C756E // null
	JEQ  store

	// True and false take one branch, since which comes next is hard to predict.
	MOVL    $const_tagBool, R10
	CMPL    CX, $0x65757274 // true
	SETEQ   DL
	MOVQ    (SI), AX
	SHLQ    $24, AX
	MOVQ    $0x65736C6166000000, R11 // false
	XORL    CX, CX
	CMPQ    AX, R11
	SETEQ   CL
	ADDQ    CX, R9
	ORL     DX, CX
	JNZ     store
	JMP     leave

nextVector:
	ADDQ $64, R9

longString:
	VMOVDQU   (R9), Y0
	VMOVDQU   32(R9), Y1
	ODD(Y0, Y2)
	ODD(Y1, Y3)
	VPCMPEQB  quotes<>(SB), Y0, Y0
	VPCMPEQB  quotes<>(SB), Y1, Y1
	VPOR      Y0, Y2, Y0
	VPOR      Y1, Y3, Y1
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, CX
	SHLQ      $32, CX
	ORQ       CX, AX
	JZ        nextVector
	TZCNTQ    AX, AX
	ADDQ      AX, R9
	CMPB      (R9), $'"'
	JNE       escape
	LEAQ      -1(R9), DX
	SUBQ      SI, DX
	INCQ      R9
	JMP       span

escape:
	CMPB    (R9), $'\\'
	JNE     leave
	MOVL    $(const_tagString|const_tagRewrite), R10
	MOVBLZX 1(R9), AX
	ADDQ    $2, R9
	LEAQ    ·unescaped(SB), CX
	CMPB    (CX)(AX*1), $0
	JNE     longString
	CMPL    AX, $'u'
	JNE     leave

unicode:
	LEAQ    ·hexDigits(SB), CX
	MOVBLZX (R9), AX
	MOVBLSX (CX)(AX*1), DX
	MOVBLZX 1(R9), AX
	MOVBLSX (CX)(AX*1), AX
	SHLL    $4, DX
	ORL     AX, DX
	LEAL    -0xD8(DX), AX
	CMPL    AX, $8
	JB      leave // a surrogate
	MOVBLZX 2(R9), AX
	ORB     (CX)(AX*1), DH
	MOVBLZX 3(R9), AX
	ORB     (CX)(AX*1), DH
	JS      leave
	ADDQ    $4, R9
	CMPW    (R9), $0x755C // another \u
	JNE     longString
	ADDQ    $2, R9
	JMP     unicode

closed:
	MOVQ      c+0(FP), R10
	XORL      DI, DI
	CMPQ      R8, cursor_lastRow(R10)
	JGE       leave
	MOVQ      cursor_gap(R10), AX
	MOVQ      cursor_gapSize(R10), DX
	VMOVDQU   (SI), Y0
	VPCMPEQB  (BX)(AX*1), Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BZHIL     DX, AX, AX
	JNZ       leave

	// The gap's last byte is the next record's brace.
	LEAQ -1(SI)(DX*1), R9
	MOVQ R9, AX
	SUBQ BX, AX
	MOVQ AX, cursor_start(R10)
	MOVQ cursor_head(R10), DI
	INCQ R8
	JMP  lead

unforeseen:
	// Learn the lead if it is a known one, or the closing brace.
	MOVQ    c+0(FP), R10
	MOVQ    cursor_leads(R10), R11
	TESTQ   R11, R11
	JZ      unknown
	MOVL    $',', CX
	MOVL    $'{', DX
	CMPQ    DI, cursor_head(R10)
	CMOVLEQ DX, CX
	VMOVDQU (R9), Y1
	CMPB    CL, (R9)
	JEQ     known
	CMPB    (R9), $'}'
	JNE     unknown
	XORL    CX, CX
	MOVL    $1, DX
	JMP     learn

known:
	IMUL3L    $const_leadHash, 2(R9), AX
	SHRL      $(32-const_leadBits), AX
	IMUL3Q    $knownLead__size, AX, AX
	ADDQ      AX, R11
	MOVQ      knownLead_next(R11), CX
	MOVQ      knownLead_size(R11), DX
	TESTQ     CX, CX
	JZ        unknown
	VPCMPEQB  knownLead_text(R11), Y1, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BZHIL     DX, AX, AX
	SHRL      $1, AX
	JNZ       unknown
	MOVQ      (key_cells+cells_tags)(CX), AX
	CMPB      (AX)(R8*1), $const_tagAbsent
	JNE       unknown

learn:
	// The decoder's active keys keep the old and the new next alive, so this needs no write barrier.
	VMOVDQU Y1, key_lead(DI)
	MOVQ    DX, key_leadSize(DI)
	MOVQ    CX, key_next(DI)
	MOVB    $1, cursor_reshaped(R10)
	MOVQ    $0, cursor_lastRow(R10)
	LEAQ    (R9)(DX*1), SI
	MOVQ    CX, DI
	TESTQ   CX, CX
	JNZ     value
	JMP     leave

unknown:
	MOVQ R9, SI
	MOVL $1, CX
	JMP  done

leave:
	TESTQ   R12, R12
	CMOVQNE R13, SI
	XORL    CX, CX

done:
	// The cursor is on the stack, so its key needs no write barrier.
	MOVQ c+0(FP), AX
	SUBQ BX, SI
	MOVQ DI, cursor_key(AX)
	MOVQ SI, cursor_at(AX)
	MOVQ R8, cursor_row(AX)
	MOVB CL, cursor_ended(AX)
	VZEROUPPER
	RET
