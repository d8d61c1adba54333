// REPEATED defines 32 bytes, each of which is c.
#define REPEATED(name, c) \
	DATA name+0(SB)/8, $(c*0x0101010101010101); \
	DATA name+8(SB)/8, $(c*0x0101010101010101); \
	DATA name+16(SB)/8, $(c*0x0101010101010101); \
	DATA name+24(SB)/8, $(c*0x0101010101010101); \
	GLOBL name(SB), RODATA|NOPTR, $32

REPEATED(quotes<>, 0x22)
REPEATED(backslashes<>, 0x5C)

// MASK sets a bit of out for each of the 64 bytes of lo and hi that equals c. It overwrites Y4, Y5 and tmp.
#define MASK(c, lo, hi, out, tmp) \
	VPCMPEQB c, lo, Y4; \
	VPCMPEQB c, hi, Y5; \
	VPMOVMSKB Y4, out; \
	VPMOVMSKB Y5, tmp; \
	SHLQ $32, tmp; \
	ORQ tmp, out
