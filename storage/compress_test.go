package storage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"go.uber.org/goleak"
)

// fullAfter takes so many bytes, and then fails.
type fullAfter struct {
	bytes.Buffer
	room int
}

var errFull = errors.New("full")

func (f *fullAfter) Write(p []byte) (int, error) {
	if f.Len()+len(p) > f.room {
		return 0, errFull
	}
	return f.Buffer.Write(p)
}

func TestGzipIsWholeOrFailsAndLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	plain := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(plain)
	for _, room := range []int{0, 100, 1 << 20, len(plain) - 1, 2 * len(plain)} {
		out := &fullAfter{room: room}
		w, err := newGzipWriter(out)
		if err != nil {
			t.Fatal(err)
		}
		_, err = w.Write(plain)
		if err = errors.Join(err, w.Close()); room < len(plain) {
			if !errors.Is(err, errFull) {
				t.Errorf("with room for %d bytes: got %v", room, err)
			}
			continue
		}
		r, openErr := gzip.NewReader(out)
		if err = errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, plain) || !r.ModTime.IsZero() {
			t.Errorf("read back %d bytes of %d, dated %v: %v", len(got), len(plain), r.ModTime, err)
		}
	}
}
