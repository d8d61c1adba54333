package batch_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
	_ "github.com/rowmill/rowmill/internal/testseed"
)

func TestContextEncoding(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		ints := rapid.MapOf(rapid.String(), rapid.Int64()).Draw(r, "ints")
		raw := rapid.SliceOf(rapid.Byte()).Draw(r, "raw")
		var c, back batch.ExecutionContext
		for key, n := range ints {
			c.SetInt("i"+key, n)
		}
		c.SetBytes("b", raw)
		c.SetString("s", string(raw))
		data, _ := c.MarshalBinary()
		if err := back.UnmarshalBinary(data); err != nil || string(back.Bytes("b")) != string(raw) || back.String("s") != string(raw) {
			r.Fatalf("got %v, %v", back, err)
		}
		for key, n := range ints {
			if back.Int("i"+key) != n {
				r.Fatalf("%q: got %d, want %d", key, back.Int("i"+key), n)
			}
		}
		for size := range data {
			if back.UnmarshalBinary(data[:size]) == nil {
				r.Fatalf("decoded the first %d of %d bytes", size, len(data))
			}
		}
	})
}

func TestContextFormat(t *testing.T) {
	var c batch.ExecutionContext
	expect.Is(t, c.UnmarshalBinary([]byte("\x01\x01i\x01n\x02-7")), nil)
	expect.Equal(t, c.Int("n"), -7)
	expect.Is(t, c.UnmarshalBinary([]byte{2, 0}), batch.ErrNewerFormat)
}

func TestContextCopiesAreIndependent(t *testing.T) {
	var c batch.ExecutionContext
	c.SetInt("a", 1)
	c.SetInt("b", 2)
	changed := c
	changed.SetInt("b", 3)
	changed.Delete("a")
	expect.Equal(t, []any{c.Keys(), c.Int("b"), changed.Keys()}, []any{[]string{"a", "b"}, int64(2), []string{"b"}})
}
