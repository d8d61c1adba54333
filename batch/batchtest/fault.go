package batchtest

import (
	"context"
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
	batch.Repository
	fault Fault
	calls atomic.Int64
}

// WithFault wraps a repository. To fail each call in turn, raise fault.Call until [Faulty.Fired] is false.
func WithFault(repo batch.Repository, fault Fault) *Faulty {
	return &Faulty{Repository: repo, fault: fault}
}

// Fired reports whether the chosen call was reached.
func (f *Faulty) Fired() bool { return f.calls.Load() >= f.fault.Call }

func (f *Faulty) do(lands bool, call func() error) error {
	n := f.calls.Add(1)
	switch {
	case n < f.fault.Call || n > f.fault.Call && !f.fault.Onwards:
		return call()
	case n == f.fault.Call && lands:
		return errors.Join(ErrInjected, call())
	}
	return ErrInjected
}

// Acquire may fail.
func (f *Faulty) Acquire(ctx context.Context, job, key string, notify func(error)) (lease batch.Lease, err error) {
	err = f.do(false, func() (err error) {
		lease, err = f.Repository.Acquire(ctx, job, key, notify)
		return err
	})
	return lease, err
}

// Load may fail.
func (f *Faulty) Load(ctx context.Context, query batch.Query) (records []batch.Record, err error) {
	err = f.do(false, func() (err error) {
		records, err = f.Repository.Load(ctx, query)
		return err
	})
	return records, err
}

// Save may fail.
func (f *Faulty) Save(ctx context.Context, lease batch.Lease, records ...batch.Record) (stop bool, err error) {
	err = f.do(f.fault.Landed, func() (err error) {
		stop, err = f.Repository.Save(ctx, lease, records...)
		return err
	})
	return stop, err
}

// Transact may fail.
func (f *Faulty) Transact(ctx context.Context, fn func(context.Context) error) error {
	transactor, ok := f.Repository.(batch.Transactor)
	if !ok {
		return errors.ErrUnsupported
	}
	return f.do(f.fault.Landed, func() error { return transactor.Transact(ctx, fn) })
}

// Release may fail.
func (f *Faulty) Release(ctx context.Context, lease batch.Lease) error {
	err := f.Repository.Release(ctx, lease)
	return f.do(false, func() error { return err })
}
