package expr

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"math/rand/v2"
	"slices"

	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Hash is a fast 128-bit hash (XXH3) of the text of its operands, in hexadecimal, for use as a key.
// Null differs from every text, and ("a:b", "c") from ("a", "b:c"). It is never null, and the same
// on every machine and in every release. It hides nothing: for that, see [Expr.HMAC].
func Hash(first any, others ...any) Expr {
	return overText("hash", nil, prepend(first, others), func(dst []byte, texts []rows.Column, i int) []byte {
		start := len(dst) // what is hashed is laid out where the result will be
		for k := range texts {
			if c, row := &texts[k], kernel.Row(&texts[k], i); c.IsNull(row) {
				dst = append(dst, 0)
			} else {
				dst = append(binary.AppendUvarint(dst, uint64(len(c.Bytes(row)))+1), c.Bytes(row)...)
			}
		}
		sum := xxh3.Hash128(dst[start:]).Bytes()
		return hex.AppendEncode(dst[:start], sum[:])
	})
}

// MD5 is that digest of a string, of bytes, or of any other value's text, in hexadecimal.
func (e Expr) MD5() Expr { return digest("md5", md5.New).of(e) }

// SHA1 is like [Expr.MD5], with SHA-1.
func (e Expr) SHA1() Expr { return digest("sha1", sha1.New).of(e) }

// SHA256 is like [Expr.MD5], with SHA-256.
func (e Expr) SHA256() Expr { return digest("sha256", sha256.New).of(e) }

// HMAC is like [Expr.SHA256] under a secret key, which no plan or error shows. It makes a
// pseudonym: equal values still join, but cannot be guessed without the key.
func (e Expr) HMAC(key []byte) Expr {
	var err error
	if key = slices.Clone(key); len(key) == 0 {
		err = errors.New("the key is empty")
	}
	return digest("hmac", func() hash.Hash { return hmac.New(sha256.New, key) }).of(e).unless(err)
}

//go:noinline
func digest(name string, start func() hash.Hash) function {
	return planned(name, []acceptor{paramOf[content]().accept}, entry.StringType, func(c *call) rows.Column {
		h, sum := start(), []byte(nil)
		out := kernel.NewText(c.arena, c.n, c.n*hex.EncodedLen(h.Size()))
		for i := range c.n {
			if c.isLive(i) {
				h.Reset()
				h.Write(c.args[0].Bytes(i))
				sum = h.Sum(sum[:0])
				out.Data = hex.AppendEncode(out.Data, sum)
			}
			out.End()
		}
		return out.Column(c.out)
	})
}

// UUIDv5 is the UUID that a namespace gives to a value's text: the same every time.
func (e Expr) UUIDv5(namespace uuid.UUID) Expr {
	return map1("uuid_v5", func(name content) [16]byte { return uuid.NewSHA1(namespace, []byte(name)) }).of(e, namespace.String())
}

// UUIDv4 is a new random UUID for each row.
func UUIDv4() Expr { return newUUID("uuid_v4", uuid.NewRandom) }

// UUIDv7 is a new UUID for each row, which sorts by when it was made.
func UUIDv7() Expr { return newUUID("uuid_v7", uuid.NewV7) }

func newUUID(name string, generate func() (uuid.UUID, error)) Expr {
	return try0(name, func() ([16]byte, error) { return generate() }).of().changing()
}

// ULID is a new ULID for each row, as a string.
func ULID() Expr {
	return try0("ulid", func() (string, error) {
		id, err := uuid.NewV7() // a ULID too: it starts with the same 48 bits of time
		return ulid.ULID(id).String(), err
	}).of().changing()
}

// Random is a random float from 0 up to 1. Like the other random values, it is not fit for secrets.
func Random() Expr {
	return try0("random", func() (float64, error) { return rand.Float64(), nil }).of().changing()
}

// RandomInt is a random integer from low to high, both included.
func RandomInt(low, high any) Expr {
	return try2("random_int", func(low, high int64) (int64, error) {
		if low > high {
			return 0, errors.New("the range is empty")
		}
		if span := uint64(high-low) + 1; span != 0 {
			return low + int64(rand.Uint64N(span)), nil
		}
		return int64(rand.Uint64()), nil
	}).of(low, high).changing()
}

// RandomString is so many random ASCII letters and digits.
func RandomString(length int) Expr {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return try0("random_string", func() (string, error) {
		out := make([]byte, length)
		for i := range out {
			out[i] = alphabet[rand.IntN(len(alphabet))]
		}
		return string(out), nil
	}).of(length).changing().unless(within("length", length, 0, maxText))
}
