package deflate_test

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/internal/deflate"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestPartsMakeOneStream(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var plain, packed []byte
	var sum deflate.Sum
	for _, size := range []int{0, 1, 70_000, 0, 33, 4096} {
		part := make([]byte, size)
		for i := range part {
			part[i] = byte(random.IntN(4))
		}
		plain, packed, sum = append(plain, part...), append(packed, deflate.Part(nil, part)...), sum.Then(deflate.SumOf(part))
	}
	got, err := io.ReadAll(flate.NewReader(bytes.NewReader(append(packed, deflate.End...))))
	expect.Is(t, err, nil)
	expect.Equal(t, bytes.Equal(got, plain), true)
	expect.Equal(t, sum, deflate.SumOf(plain))
}
