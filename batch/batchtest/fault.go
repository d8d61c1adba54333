package batchtest

import (
	"errors"
	"sync/atomic"

	"github.com/rowmill/rowmill/batch"
)

// ErrInjected is the error of a call that was made to fail.
var ErrInjected = errors.New("injected fault")

// A Fault says which calls of a [Faulty] repository fail.
type Fault struct {
	Call int64 // counted from 1
	// Landed lets a Save or a Transact take effect before it fails, as when only the reply is lost.
	Landed bool
	// Onwards fails every later call too, which leaves the repository as a crash would.
	Onwards bool
}

// A Faulty repository fails chosen calls of Acquire, Load, Save, Transact and Release with
// [ErrInjected]. A failing Release still frees the instance, so that a test need not wait.
type Faulty struct {
	intercepted
	fault Fault
	calls atomic.Int64
}

// WithFault wraps a repository. To fail each call in turn, raise fault.Call until [Faulty.Fired] is false.
func WithFault(repo batch.Repository, fault Fault) *Faulty {
	f := &Faulty{fault: fault}
	f.intercepted = intercepted{repo, f.fail}
	return f
}

// Fired reports whether the chosen call was reached.
func (f *Faulty) Fired() bool { return f.calls.Load() >= f.fault.Call }

func (f *Faulty) fail(call string, do func() error) error {
	n := f.calls.Add(1)
	switch {
	case n < f.fault.Call || n > f.fault.Call && !f.fault.Onwards:
		return do()
	case n == f.fault.Call && f.fault.Landed && (call == "save" || call == "transact"):
		return errors.Join(ErrInjected, do())
	}
	return ErrInjected
}
