package storage

import (
	"bufio"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// Whole, aligned blocks cost the page cache about half of what writes of odd sizes do.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 512<<10) }}

// An Appender adds bytes to staged content. After an error it fails for good,
// since what a failed write or sync left in the file is not known.
type Appender struct {
	out     Output // nil once closed
	buffer  *bufio.Writer
	durable bool
	before  Content
	current Segment
	written *atomic.Int64
	err     error
}

func newAppender(s *Staging, out Output, before Content, name string) *Appender {
	buffer := buffers.Get().(*bufio.Writer)
	buffer.Reset(out)
	return &Appender{out: out, buffer: buffer, durable: s.durable, written: s.written, before: before, current: Segment{Name: name}}
}

func (a *Appender) Write(p []byte) (n int, err error) {
	if a.err == nil {
		n, a.err = a.buffer.Write(p)
		a.grow(int64(n))
	}
	return n, a.err
}

// ReadFrom lets the operating system copy from file to file.
func (a *Appender) ReadFrom(r io.Reader) (n int64, err error) {
	if a.flush(); a.err == nil {
		n, a.err = io.Copy(a.out, r)
		a.grow(n)
	}
	return n, a.err
}

func (a *Appender) grow(n int64) {
	a.current.Size += n
	a.written.Add(n)
}

func (a *Appender) flush() {
	if a.err == nil && a.out != nil {
		a.err = a.buffer.Flush()
	}
}

// Size returns the bytes in the content, those of earlier runs included.
func (a *Appender) Size() int64 { return a.before.Size() + a.current.Size }

// Checkpoint returns the content so far, for [Staging.Append] to go on from.
func (a *Appender) Checkpoint() (Content, error) {
	if a.flush(); a.err == nil && a.durable {
		a.err = a.out.Sync()
	} else if out, holdsBack := a.out.(Flusher); a.err == nil && holdsBack {
		a.err = out.Flush()
	}
	return a.content(), a.err
}

// Finish closes the file and returns the whole content.
func (a *Appender) Finish() (Content, error) {
	if _, err := a.Checkpoint(); err != nil {
		return nil, err
	}
	a.err = a.Close()
	a.current.Closed = a.err == nil
	return a.content(), a.err
}

func (a *Appender) content() Content {
	if a.current.Size == 0 && len(a.before) > 0 {
		return a.before
	}
	return append(slices.Clip(a.before), a.current)
}

// Close releases the file, if Finish has not. What came after the last checkpoint may be dropped.
func (a *Appender) Close() error {
	if a.out == nil {
		return nil
	}
	out := a.out
	a.buffer.Reset(nil)
	buffers.Put(a.buffer)
	a.out, a.buffer = nil, nil
	return out.Close()
}
