package storage

import (
	"io"
	"slices"
)

// An Appender adds bytes to staged content. It does not buffer. After an error it fails for good,
// since what a failed write or sync left in the file is not known.
type Appender struct {
	out     Output // nil once closed
	durable bool
	before  Content
	current Segment
	err     error
}

func (a *Appender) Write(p []byte) (n int, err error) {
	if a.err == nil {
		n, a.err = a.out.Write(p)
		a.current.Size += int64(n)
	}
	return n, a.err
}

// ReadFrom lets the operating system copy from file to file.
func (a *Appender) ReadFrom(r io.Reader) (n int64, err error) {
	if a.err == nil {
		n, a.err = io.Copy(a.out, r)
		a.current.Size += n
	}
	return n, a.err
}

// Size returns the bytes in the content, those of earlier runs included.
func (a *Appender) Size() int64 { return a.before.Size() + a.current.Size }

// Checkpoint returns the content so far, for [Staging.Append] to go on from.
func (a *Appender) Checkpoint() (Content, error) {
	if a.err == nil && a.durable {
		a.err = a.out.Sync()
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

// Close releases the file, if Finish has not.
func (a *Appender) Close() error {
	if a.out == nil {
		return nil
	}
	out := a.out
	a.out = nil
	return out.Close()
}
