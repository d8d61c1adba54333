package jsonread

import (
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
)

// exactNumber returns the value that holds a JSON number unaltered, if there is one.
func exactNumber(raw []byte) (entry.Value, bool) {
	text := string(raw)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return entry.Int("", n).Value, true
	}
	f, err := strconv.ParseFloat(text, 64)
	exact, ok := new(big.Rat).SetString(text)
	if err != nil || !ok {
		return entry.Value{}, false
	}
	_, whole := new(big.Int).SetString(text, 10)
	if back, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64)); !whole && back.Cmp(exact) == 0 {
		return entry.Float("", f).Value, true
	}
	for scale := range uint8(entry.MaxPrecision + 1) {
		if exact.IsInt() && exact.Num().BitLen() < 128 {
			v := entry.Decimal("", entry.Dec{Unscaled: decimal128.FromBigInt(exact.Num()), Scale: scale}).Value
			return v, v.Err() == nil
		}
		exact.Mul(exact, big.NewRat(10, 1))
	}
	return entry.Value{}, false
}
