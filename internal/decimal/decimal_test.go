package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
)

func randomNum(r *rand.Rand) Num {
	edges := []Num{{}, decimal128.FromI64(-1 << 63), decimal128.FromU64(1 << 63), powers[38].Sub(powers[0]), decimal128.FromI64(5), powers[1]}
	n := edges[r.IntN(len(edges))]
	if r.IntN(3) > 0 {
		wide := decimal128.New(r.Int64(), r.Uint64()).BigInt()
		n = decimal128.FromBigInt(wide.Rem(wide, powers[1+r.IntN(38)].BigInt()))
	}
	return signed(n, r.IntN(2) == 0)
}

func ratio(n Num, scale int) *big.Rat {
	return new(big.Rat).SetFrac(n.BigInt(), scaled(powers[0], scale))
}

func TestAgreesWithBigNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		x, y, shift := randomNum(r), randomNum(r), r.IntN(30)
		verify := func(op string, want *big.Int) func(Num, bool) {
			return func(got Num, ok bool) {
				if fits := want.CmpAbs(powers[38].BigInt()) < 0; ok != fits || ok && got.BigInt().Cmp(want) != 0 {
					t.Fatalf("%s of %v, %v, %d: got %v, %v, want %v", op, x.BigInt(), y.BigInt(), shift, got.BigInt(), ok, want)
				}
			}
		}
		verify("sum", new(big.Int).Add(x.BigInt(), y.BigInt()))(Add(x, y))
		verify("product", new(big.Int).Mul(x.BigInt(), y.BigInt()))(Mul(x, y))
		verify("floor", new(big.Int).Div(x.BigInt(), scaled(powers[0], 2*shift)))(Shift(x, -2*shift, Floor))
		if y.Sign() != 0 {
			nearest, _ := new(big.Int).SetString(new(big.Rat).SetFrac(scaled(x, shift), y.BigInt()).FloatString(0), 10)
			verify("quotient", nearest)(Div(x, y, shift, HalfAway))
			verify("remainder", new(big.Int).Rem(x.BigInt(), y.BigInt()))(Mod(x, y), true)
		}
		d := entry.Dec{Unscaled: x, Scale: uint8(shift)}
		if got, want := Compare(d, entry.Dec{Unscaled: y, Scale: 9}), ratio(x, shift).Cmp(ratio(y, 9)); got != want {
			t.Fatalf("order of %v and %v: got %d, want %d", ratio(x, shift), ratio(y, 9), got, want)
		}
		if want, _ := ratio(x, shift).Float64(); Float(d) != want {
			t.Fatalf("float of %v: got %v, want %v", ratio(x, shift), Float(d), want)
		}
	}
}
