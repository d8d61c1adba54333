package batch

import (
	"io"
	"strings"
	"sync"
)

// A tail keeps the end of a program's output, to quote in an error.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const size = 512
	t.kept = append(t.kept, p[max(0, len(p)-size):]...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(p), nil
}

func (t *tail) quote() string {
	if text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "")); text != "" {
		return ": " + text
	}
	return ""
}

// A head keeps the start of a program's output, and drains the rest.
type head struct {
	limit      int
	kept       []byte
	overflowed bool
}

func (h *head) Write(p []byte) (int, error) {
	room := max(0, h.limit-len(h.kept))
	h.kept = append(h.kept, p[:min(room, len(p))]...)
	h.overflowed = h.overflowed || len(p) > room
	return len(p), nil
}

// A turnTaker makes writers that never write at the same time.
type turnTaker struct{ mu sync.Mutex }

// tee returns a writer to own and, unless it is nil, to theirs.
func (t *turnTaker) tee(own, theirs io.Writer) io.Writer {
	if theirs == nil {
		return own
	}
	return lockedWriter{&t.mu, io.MultiWriter(own, theirs)}
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
