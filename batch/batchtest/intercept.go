package batchtest

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/batch"
)

// An Interceptor stands around one call of a repository: "acquire", "load", "save", "transact" or
// "release". It makes the call with do, or withholds it, and returns what the caller is to see.
type Interceptor func(call string, do func() error) error

// Intercept wraps a repository. Release always reaches it, so that a test need not wait for a lease to end.
// The result is a [batch.Transactor], whose Transact fails unless repo is one.
func Intercept(repo batch.Repository, around Interceptor) batch.Repository {
	return intercepted{repo, around}
}

type intercepted struct {
	batch.Repository
	around Interceptor
}

func (r intercepted) Acquire(ctx context.Context, job, key string, notify func(error)) (lease batch.Lease, err error) {
	err = r.around("acquire", func() (err error) {
		lease, err = r.Repository.Acquire(ctx, job, key, notify)
		return err
	})
	return lease, err
}

func (r intercepted) Load(ctx context.Context, query batch.Query) (records []batch.Record, err error) {
	err = r.around("load", func() (err error) {
		records, err = r.Repository.Load(ctx, query)
		return err
	})
	return records, err
}

func (r intercepted) Save(ctx context.Context, lease batch.Lease, records ...batch.Record) (stop bool, err error) {
	err = r.around("save", func() (err error) {
		stop, err = r.Repository.Save(ctx, lease, records...)
		return err
	})
	return stop, err
}

func (r intercepted) Transact(ctx context.Context, fn func(context.Context) error) error {
	transactor, ok := r.Repository.(batch.Transactor)
	if !ok {
		return errors.ErrUnsupported
	}
	return r.around("transact", func() error { return transactor.Transact(ctx, fn) })
}

func (r intercepted) Release(ctx context.Context, lease batch.Lease) error {
	err := r.Repository.Release(ctx, lease)
	return r.around("release", func() error { return err })
}
