//go:build !purego

#include "textflag.h"

// The NEON twins of kernel.go. Go's assembler has no vector addition or multiplication of
// floats, so every kernel adds products with VFMLA to what it has loaded or zeroed.

#define ZERO2(a, b) VEOR a.B16, a.B16, a.B16; VEOR b.B16, b.B16, b.B16
#define ZERO4(a, b, c, d) ZERO2(a, b); ZERO2(c, d)

// ADD2 and ADD4 add the vectors from V24 on, times a factor, to as many sums.
#define ADD2(factor, a, b) VFMLA V24.S4, factor.S4, a.S4; VFMLA V25.S4, factor.S4, b.S4
#define ADD4(factor, a, b, c, d) ADD2(factor, a, b); VFMLA V26.S4, factor.S4, c.S4; VFMLA V27.S4, factor.S4, d.S4

#define LOAD4(from, a, b, c, d) VLD1.P 64(from), [a.S4, b.S4, c.S4, d.S4]
#define STORE4(to, a, b, c, d) VST1.P [a.S4, b.S4, c.S4, d.S4], 64(to)
#define REPEAT(count, label) SUBS $1, count; BNE label

// NEXT_ENTRY reads an index from R1 and a value from R2. It points R6 at that
// row of the matrix at R4, whose rows are R5 bytes apart, and fills V16 with the value.
#define NEXT_ENTRY \
	MOVWU.P 4(R1), R6; \
	MADD    R5, R4, R6, R6; \
	VLD1R.P 4(R2), [V16.S4]

#define GATHER_ARGUMENTS \
	MOVD dst+0(FP), R0; \
	MOVD index+8(FP), R1; \
	MOVD value+16(FP), R2; \
	MOVD n+24(FP), R3; \
	MOVD x+32(FP), R4; \
	MOVD stride+40(FP), R5; \
	LSL  $2, R5

#define SCATTER_ARGUMENTS \
	MOVD dst+0(FP), R4; \
	MOVD stride+8(FP), R5; \
	MOVD index+16(FP), R1; \
	MOVD value+24(FP), R2; \
	MOVD n+32(FP), R3; \
	MOVD x+40(FP), R0; \
	LSL  $2, R5

// TILE_ARGUMENTS points R0 to R3 at the rows of c, and R4 to R7 at those of a. R8 is a's step, and R10 is b's.
#define TILE_ARGUMENTS \
	MOVD c+0(FP), R0; \
	MOVD cStride+8(FP), R12; \
	ADD  R12<<2, R0, R1; \
	ADD  R12<<2, R1, R2; \
	ADD  R12<<2, R2, R3; \
	MOVD a+16(FP), R4; \
	MOVD aRow+24(FP), R12; \
	ADD  R12<<2, R4, R5; \
	ADD  R12<<2, R5, R6; \
	ADD  R12<<2, R6, R7; \
	MOVD aStep+32(FP), R8; \
	LSL  $2, R8; \
	MOVD b+40(FP), R9; \
	MOVD bStride+48(FP), R10; \
	LSL  $2, R10; \
	MOVD depth+56(FP), R11

#define NEXT_FACTORS \
	VLD1R.P (R4)(R8), [V16.S4]; \
	VLD1R.P (R5)(R8), [V17.S4]; \
	VLD1R.P (R6)(R8), [V18.S4]; \
	VLD1R.P (R7)(R8), [V19.S4]

#define GATHER16(a, b, c, d) LOAD4(R6, V24, V25, V26, V27); ADD4(V16, a, b, c, d)

// The assembler lacks these too. They take registers' numbers.
#define SXTL_BYTES(from, to) WORD $(0x0F08A400 | from<<5 | to)
#define SXTL2_BYTES(from, to) WORD $(0x4F08A400 | from<<5 | to)
#define SXTL_HALVES(from, to) WORD $(0x0F10A400 | from<<5 | to)
#define SXTL2_HALVES(from, to) WORD $(0x4F10A400 | from<<5 | to)
#define SCVTF_WORDS(v) WORD $(0x4E21D800 | v<<5 | v)
#define FADDP_WORDS(v) WORD $(0x6E20D400 | v<<16 | v<<5 | v)

// WIDEN turns a register's 16 signed bytes into floats, in V24 to V27.
#define WIDEN(from) \
	SXTL_BYTES(from, 25); \
	SXTL2_BYTES(from, 27); \
	SXTL_HALVES(25, 24); \
	SXTL2_HALVES(25, 25); \
	SXTL_HALVES(27, 26); \
	SXTL2_HALVES(27, 27); \
	SCVTF_WORDS(24); \
	SCVTF_WORDS(25); \
	SCVTF_WORDS(26); \
	SCVTF_WORDS(27)

TEXT ·gather64(SB), NOSPLIT, $0-48
	GATHER_ARGUMENTS
	ZERO4(V0, V1, V2, V3)
	ZERO4(V4, V5, V6, V7)
	ZERO4(V8, V9, V10, V11)
	ZERO4(V12, V13, V14, V15)

loop:
	NEXT_ENTRY
	GATHER16(V0, V1, V2, V3)
	GATHER16(V4, V5, V6, V7)
	GATHER16(V8, V9, V10, V11)
	GATHER16(V12, V13, V14, V15)
	REPEAT(R3, loop)
	STORE4(R0, V0, V1, V2, V3)
	STORE4(R0, V4, V5, V6, V7)
	STORE4(R0, V8, V9, V10, V11)
	STORE4(R0, V12, V13, V14, V15)
	RET

TEXT ·gather32(SB), NOSPLIT, $0-48
	GATHER_ARGUMENTS
	ZERO4(V0, V1, V2, V3)
	ZERO4(V4, V5, V6, V7)

loop:
	NEXT_ENTRY
	GATHER16(V0, V1, V2, V3)
	GATHER16(V4, V5, V6, V7)
	REPEAT(R3, loop)
	STORE4(R0, V0, V1, V2, V3)
	STORE4(R0, V4, V5, V6, V7)
	RET

TEXT ·gather16(SB), NOSPLIT, $0-48
	GATHER_ARGUMENTS
	ZERO4(V0, V1, V2, V3)

loop:
	NEXT_ENTRY
	GATHER16(V0, V1, V2, V3)
	REPEAT(R3, loop)
	STORE4(R0, V0, V1, V2, V3)
	RET

TEXT ·gather8(SB), NOSPLIT, $0-48
	GATHER_ARGUMENTS
	ZERO2(V0, V1)

loop:
	NEXT_ENTRY
	VLD1 (R6), [V24.S4, V25.S4]
	ADD2(V16, V0, V1)
	REPEAT(R3, loop)
	VST1 [V0.S4, V1.S4], (R0)
	RET

TEXT ·scatter32(SB), NOSPLIT, $0-48
	SCATTER_ARGUMENTS
	LOAD4(R0, V24, V25, V26, V27)
	LOAD4(R0, V28, V29, V30, V31)

loop:
	NEXT_ENTRY
	MOVD  R6, R7
	LOAD4(R6, V0, V1, V2, V3)
	LOAD4(R6, V4, V5, V6, V7)
	ADD4(V16, V0, V1, V2, V3)
	VFMLA V28.S4, V16.S4, V4.S4
	VFMLA V29.S4, V16.S4, V5.S4
	VFMLA V30.S4, V16.S4, V6.S4
	VFMLA V31.S4, V16.S4, V7.S4
	STORE4(R7, V0, V1, V2, V3)
	STORE4(R7, V4, V5, V6, V7)
	REPEAT(R3, loop)
	RET

TEXT ·scatter8(SB), NOSPLIT, $0-48
	SCATTER_ARGUMENTS
	VLD1 (R0), [V24.S4, V25.S4]

loop:
	NEXT_ENTRY
	VLD1 (R6), [V0.S4, V1.S4]
	ADD2(V16, V0, V1)
	VST1 [V0.S4, V1.S4], (R6)
	REPEAT(R3, loop)
	RET

TEXT ·tile16(SB), NOSPLIT, $0-64
	TILE_ARGUMENTS
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (R1), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1 (R2), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1 (R3), [V12.S4, V13.S4, V14.S4, V15.S4]

loop:
	VLD1.P (R9)(R10), [V24.S4, V25.S4, V26.S4, V27.S4]
	NEXT_FACTORS
	ADD4(V16, V0, V1, V2, V3)
	ADD4(V17, V4, V5, V6, V7)
	ADD4(V18, V8, V9, V10, V11)
	ADD4(V19, V12, V13, V14, V15)
	REPEAT(R11, loop)
	STORE4(R0, V0, V1, V2, V3)
	STORE4(R1, V4, V5, V6, V7)
	STORE4(R2, V8, V9, V10, V11)
	STORE4(R3, V12, V13, V14, V15)
	RET

TEXT ·tile8(SB), NOSPLIT, $0-64
	TILE_ARGUMENTS
	VLD1 (R0), [V0.S4, V1.S4]
	VLD1 (R1), [V2.S4, V3.S4]
	VLD1 (R2), [V4.S4, V5.S4]
	VLD1 (R3), [V6.S4, V7.S4]

loop:
	VLD1.P (R9)(R10), [V24.S4, V25.S4]
	NEXT_FACTORS
	ADD2(V16, V0, V1)
	ADD2(V17, V2, V3)
	ADD2(V18, V4, V5)
	ADD2(V19, V6, V7)
	REPEAT(R11, loop)
	VST1 [V0.S4, V1.S4], (R0)
	VST1 [V2.S4, V3.S4], (R1)
	VST1 [V4.S4, V5.S4], (R2)
	VST1 [V6.S4, V7.S4], (R3)
	RET

TEXT ·reflectRow4(SB), NOSPLIT, $0-80
	MOVD  row+0(FP), R0
	MOVD  v+8(FP), R1
	MOVD  w+16(FP), R2
	MOVD  u+24(FP), R3
	MOVD  p+32(FP), R4
	MOVD  n+40(FP), R5
	FMOVD vr+48(FP), F16
	FMOVD wr+56(FP), F17
	FMOVD ur+64(FP), F18
	VDUP  V16.D[0], V16.D2
	VDUP  V17.D[0], V17.D2
	VDUP  V18.D[0], V18.D2
	LSR   $2, R5
	ZERO2(V10, V11)

loop:
	VLD1   (R0), [V0.D2, V1.D2]
	VLD1.P 32(R1), [V2.D2, V3.D2]
	VLD1.P 32(R2), [V4.D2, V5.D2]
	VLD1.P 32(R3), [V6.D2, V7.D2]
	VLD1   (R4), [V8.D2, V9.D2]
	VFMLS  V4.D2, V16.D2, V0.D2
	VFMLS  V5.D2, V16.D2, V1.D2
	VFMLS  V2.D2, V17.D2, V0.D2
	VFMLS  V3.D2, V17.D2, V1.D2
	VFMLA  V0.D2, V18.D2, V8.D2
	VFMLA  V1.D2, V18.D2, V9.D2
	VFMLA  V0.D2, V6.D2, V10.D2
	VFMLA  V1.D2, V7.D2, V11.D2
	VST1.P [V0.D2, V1.D2], 32(R0)
	VST1.P [V8.D2, V9.D2], 32(R4)
	REPEAT(R5, loop)
	VDUP   V10.D[1], V0.D2
	VDUP   V11.D[1], V1.D2
	FADDD  F10, F0
	FADDD  F11, F1
	FADDD  F1, F0
	FMOVD  F0, ret+72(FP)
	RET

TEXT ·rotate4(SB), NOSPLIT, $0-40
	MOVD  x+0(FP), R0
	MOVD  y+8(FP), R1
	MOVD  n+16(FP), R2
	FMOVD c+24(FP), F16
	FMOVD s+32(FP), F17
	VDUP  V16.D[0], V16.D2
	VDUP  V17.D[0], V17.D2
	LSR   $2, R2

loop:
	VLD1   (R0), [V0.D2, V1.D2]
	VLD1   (R1), [V2.D2, V3.D2]
	ZERO4(V4, V5, V6, V7)
	VFMLA  V0.D2, V16.D2, V4.D2
	VFMLA  V1.D2, V16.D2, V5.D2
	VFMLA  V2.D2, V16.D2, V6.D2
	VFMLA  V3.D2, V16.D2, V7.D2
	VFMLA  V2.D2, V17.D2, V4.D2
	VFMLA  V3.D2, V17.D2, V5.D2
	VFMLS  V0.D2, V17.D2, V6.D2
	VFMLS  V1.D2, V17.D2, V7.D2
	VST1.P [V4.D2, V5.D2], 32(R0)
	VST1.P [V6.D2, V7.D2], 32(R1)
	REPEAT(R2, loop)
	RET

TEXT ·dot8(SB), NOSPLIT, $0-28
	MOVD x+0(FP), R0
	MOVD y+8(FP), R1
	MOVD n+16(FP), R2
	LSR  $3, R2
	ZERO2(V0, V1)

loop:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	VLD1.P 32(R1), [V4.S4, V5.S4]
	VFMLA  V2.S4, V4.S4, V0.S4
	VFMLA  V3.S4, V5.S4, V1.S4
	REPEAT(R2, loop)
	FADDP_WORDS(0)
	FADDP_WORDS(1)
	FADDP_WORDS(0)
	FADDP_WORDS(1)
	FADDS  F1, F0
	FMOVS  F0, ret+24(FP)
	RET

TEXT ·addNarrow64(SB), NOSPLIT, $0-32
	MOVD sums+0(FP), R0
	MOVD weights+8(FP), R1
	MOVD n+16(FP), R2
	MOVD tile+24(FP), R3
	MOVD R0, R4
	LOAD4(R4, V0, V1, V2, V3)
	LOAD4(R4, V4, V5, V6, V7)
	LOAD4(R4, V8, V9, V10, V11)
	LOAD4(R4, V12, V13, V14, V15)

loop:
	VLD1R.P 4(R1), [V16.S4]
	VLD1.P  64(R3), [V20.B16, V21.B16, V22.B16, V23.B16]
	WIDEN(20)
	ADD4(V16, V0, V1, V2, V3)
	WIDEN(21)
	ADD4(V16, V4, V5, V6, V7)
	WIDEN(22)
	ADD4(V16, V8, V9, V10, V11)
	WIDEN(23)
	ADD4(V16, V12, V13, V14, V15)
	REPEAT(R2, loop)
	STORE4(R0, V0, V1, V2, V3)
	STORE4(R0, V4, V5, V6, V7)
	STORE4(R0, V8, V9, V10, V11)
	STORE4(R0, V12, V13, V14, V15)
	RET
