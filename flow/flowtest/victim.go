package flowtest

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

var errKilled = errors.New("killed by flowtest.Crash")

// A victim is a run that dies at one of its points. From then on, none of its calls reaches
// a target, the repository or the spill folder.
type victim struct {
	diesAt int // counted from 1, or 0 for never

	mu     sync.Mutex
	points []string       // that it has passed
	open   []func() error // closes what it had open when it died
}

// pass is a [fault.Hook] for calls at which the victim may die.
func (v *victim) pass(point string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.dead() {
		v.points = append(v.points, point)
	}
	return v.fate()
}

// check is a [fault.Hook] for the other calls.
func (v *victim) check(string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.fate()
}

// atSaves is the [fault.Hook] for the repository.
func (v *victim) atSaves(point string) error {
	if strings.HasSuffix(point, "save") {
		return v.pass(point)
	}
	return v.check(point)
}

func (v *victim) dead() bool { return v.diesAt > 0 && len(v.points) == v.diesAt }

func (v *victim) fate() error {
	if v.dead() {
		return errKilled
	}
	return nil
}

// close closes something now, or leaves that to bury if the victim is dead.
func (v *victim) close(now, later func() error) error {
	if v.check("close") == nil {
		return now()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.open = append(v.open, later)
	return nil
}

// bury frees the files, locks and connections of a dead victim.
func (v *victim) bury() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, closeIt := range v.open {
		_ = closeIt() // its place has been taken, so it may well fail
	}
	v.open = nil
}

type mortalLoader struct {
	loader.Loader
	victim *victim
}

func (l mortalLoader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if err := l.victim.check("prepare"); err != nil {
		return nil, err
	}
	setup.Durable = false // no power is cut, and waiting for the disk is slow
	target, err := l.Loader.Prepare(ctx, setup)
	return mortalTarget{target, l.victim, l.String()}, err
}

type mortalTarget struct {
	inner  loader.Target
	victim *victim
	name   string
}

func (t mortalTarget) Info() loader.Info { return loader.InfoOf(t.inner) }

func (t mortalTarget) Open(ctx context.Context, partition int, from loader.Position) (loader.Writer, error) {
	if err := t.victim.check("open"); err != nil {
		return nil, err
	}
	inner, err := t.inner.Open(ctx, partition, from)
	w := mortalWriter{inner, t}
	if checkpointer, ok := inner.(loader.Checkpointer); ok {
		return mortalCheckpointer{w, checkpointer}, err
	}
	return w, err
}

func (t mortalTarget) Seal(ctx context.Context, finished []loader.Position) (sealed loader.Position, err error) {
	err = fault.Hook(t.victim.pass).Around("sealing "+t.name, func() (err error) {
		sealed, err = t.inner.Seal(ctx, finished)
		return err
	})
	return sealed, err
}

func (t mortalTarget) Publish(ctx context.Context, sealed loader.Position) error {
	return fault.Hook(t.victim.pass).Around("publishing "+t.name, func() error { return t.inner.Publish(ctx, sealed) })
}

func (t mortalTarget) Close(ctx context.Context, keepStaged bool) error {
	return t.victim.close(func() error { return t.inner.Close(ctx, keepStaged) }, func() error { return t.inner.Close(ctx, true) })
}

type mortalWriter struct {
	inner  loader.Writer
	target mortalTarget
}

func (w mortalWriter) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	commit, err := w.inner.Encode(chunk, scratch, fail)
	if commit == nil {
		return nil, err
	}
	return func(ctx context.Context, receipt loader.Receipt) error {
		if err := w.target.victim.check("commit"); err != nil {
			return err
		}
		if err := commit(ctx, receipt); err != nil {
			return err
		}
		return w.target.victim.pass("after a commit to " + w.target.name)
	}, err
}

func (w mortalWriter) Finish(ctx context.Context) (loader.Position, error) {
	if err := w.target.victim.check("finish"); err != nil {
		return nil, err
	}
	return w.inner.Finish(ctx)
}

func (w mortalWriter) Close() error { return w.target.victim.close(w.inner.Close, w.inner.Close) }

type mortalCheckpointer struct {
	mortalWriter
	checkpointer loader.Checkpointer
}

func (w mortalCheckpointer) Checkpoint(ctx context.Context) (loader.Position, error) {
	if err := w.target.victim.check("checkpoint"); err != nil {
		return nil, err
	}
	return w.checkpointer.Checkpoint(ctx)
}
