// Package fault wraps a store and a repository so that a test can fail, or kill, any one of their calls.
package fault

import (
	"context"
	"io"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/storage"
)

// A Hook is called at each point where a call could fail: before it, and for one that changes
// something, also after it has taken effect. An error from the hook fails the call.
type Hook func(point string) error

// Around makes a call that changes something.
func (h Hook) Around(name string, call func() error) error {
	if err := h(name); err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	return h("after " + name)
}

// release never withholds the call, so that the test itself leaks nothing.
func (h Hook) release(name string, call func() error) error {
	if err := call(); err != nil {
		return err
	}
	return h(name)
}

// Store returns s with the hook on every call.
func (h Hook) Store(s storage.Store) storage.Store { return store{s, h} }

type store struct {
	inner storage.Store
	hook  Hook
}

func (s store) List(ctx context.Context, pattern string) ([]storage.File, error) {
	if err := s.hook("list"); err != nil {
		return nil, err
	}
	return s.inner.List(ctx, pattern)
}

func (s store) Read(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	if err := s.hook("open"); err != nil {
		return nil, err
	}
	r, err := s.inner.Read(ctx, name, offset)
	return input{r, s.hook}, err
}

func (s store) Workspace(ctx context.Context, target, id string, durable bool) (string, error) {
	if err := s.hook("workspace"); err != nil {
		return "", err
	}
	return s.inner.Workspace(ctx, target, id, durable)
}

func (s store) Create(ctx context.Context, name string) (storage.Output, error) {
	if err := s.hook("create"); err != nil {
		return nil, err
	}
	out, err := s.inner.Create(ctx, name)
	return output{out, s.hook}, err
}

func (s store) Publish(ctx context.Context, staged, target string, how storage.Publishing) error {
	return s.hook.Around("rename", func() error { return s.inner.Publish(ctx, staged, target, how) })
}

func (s store) Remove(ctx context.Context, name string) error {
	return s.hook.Around("remove", func() error { return s.inner.Remove(ctx, name) })
}

func (s store) Lock(ctx context.Context, name string) (unlock func() error, err error) {
	if err := s.hook("lock"); err != nil {
		return nil, err
	}
	return s.inner.Lock(ctx, name)
}

func (s store) Discard(ctx context.Context, workspace string) error {
	return s.hook.Around("discard", func() error { return s.inner.Discard(ctx, workspace) })
}

type input struct {
	inner io.ReadCloser
	hook  Hook
}

func (r input) Read(p []byte) (int, error) {
	if err := r.hook("read"); err != nil {
		return 0, err
	}
	return r.inner.Read(p)
}

func (r input) Close() error { return r.hook.release("close input", r.inner.Close) }

type output struct {
	inner storage.Output
	hook  Hook
}

// Write fails half-way, as on a full disk.
func (w output) Write(p []byte) (int, error) {
	n, err := w.inner.Write(p[:len(p)/2])
	if err == nil {
		err = w.hook("write")
	}
	if err != nil {
		return n, err
	}
	rest, err := w.inner.Write(p[n:])
	return n + rest, err
}

// Sync leaves the real call out: no test cuts the power.
func (w output) Sync() error { return w.hook("sync") }

func (w output) Close() error { return w.hook.release("close output", w.inner.Close) }

// Repository returns r with the hook on every call that a run makes. It claims to be persistent,
// so that a run makes all the calls that a persistent one needs.
func (h Hook) Repository(r batch.Repository) batch.Repository {
	return persistent{batchtest.Intercept(r, func(call string, do func() error) error {
		if call == "save" {
			return h.Around(call, do)
		}
		if err := h(call); err != nil {
			return err
		}
		return do()
	})}
}

type persistent struct{ batch.Repository }

func (persistent) Persistent() bool { return true }
