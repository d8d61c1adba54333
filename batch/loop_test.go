package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

type piece struct{ seq, part int }

// counting returns a loop over n pieces, and the list that it commits them to.
func counting(n, workers int, stages ...batch.Stage[piece]) (batch.Loop[piece], *[]piece) {
	next, committed := 0, new([]piece)
	return batch.Loop[piece]{
		Workers: workers, Stages: stages,
		Cut: func(_ context.Context, p *piece) error {
			if next == n {
				return io.EOF
			}
			*p = piece{seq: next}
			next++
			return nil
		},
		Commit: func(_ context.Context, p *piece) error {
			*committed = append(*committed, *p)
			return nil
		},
	}, committed
}

func stage(ordered bool, run func(p *piece) error) batch.Stage[piece] {
	return batch.Stage[piece]{Ordered: ordered, Run: func(_ context.Context, p *piece, _ func() error) error { return run(p) }}
}

func pieces(n, parts int) (all []piece) {
	for i := range n * parts {
		all = append(all, piece{i / parts, i % parts})
	}
	return all
}

// dawdle takes a time, on the bubble's clock, that depends only on its arguments.
func dawdle(seed uint64, p *piece, place int) {
	time.Sleep(time.Duration(rand.NewPCG(seed, uint64(p.seq*100+p.part*10+place)).Uint64() % 1000))
}

func seeds(t *testing.T, n uint64, test func(t *testing.T, seed uint64)) {
	for seed := range n {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, seed) }) })
	}
}

func TestLoopKeepsOrderThroughFlushes(t *testing.T) {
	seeds(t, 48, func(t *testing.T, seed uint64) {
		workers := int(seed%3) + 1
		var working atomic.Int64
		var buffers sync.Map
		work := func(ordered bool, p *piece, place int) {
			buffers.Store(p, true)
			if !ordered {
				defer working.Add(-1)
				if working.Add(1) > int64(workers) {
					t.Error("too many stages run at once")
				}
			}
			dawdle(seed, p, place)
		}
		var entered []piece
		before, splitter, after := seed&1 == 0, seed&2 == 0, seed&4 == 0
		loop, committed := counting(20, workers,
			stage(before, func(p *piece) error { work(before, p, 0); return nil }),
			batch.Stage[piece]{Ordered: splitter, Run: func(_ context.Context, p *piece, flush func() error) error {
				for ; p.part < 2; p.part++ {
					work(splitter, p, 1)
					if err := flush(); err != nil {
						return err
					}
				}
				return nil
			}},
			stage(after, func(p *piece) error { work(after, p, 2); return nil }),
			stage(true, func(p *piece) error { entered = append(entered, *p); return nil }))
		expect.Is(t, loop.Run(t.Context()), nil)
		expect.Equal(t, fmt.Sprint(*committed, entered), fmt.Sprint(pieces(20, 3), pieces(20, 3)))
		held := 0
		buffers.Range(func(_, _ any) bool { held++; return true })
		if held > workers+2 {
			t.Errorf("%d chunks for %d workers", held, workers)
		}
	})
}

func TestLoopEndsInSourceOrder(t *testing.T) {
	for want, end := range map[string]func() error{
		"boom":        func() error { return errBoom },
		"panic: oops": func() error { panic("oops") },
		"Goexit":      func() error { runtime.Goexit(); return nil },
		"page: EOF":   func() error { return fmt.Errorf("page: %w", io.EOF) },
	} {
		t.Run(want, func(t *testing.T) {
			seeds(t, 24, func(t *testing.T, seed uint64) {
				at := func(place int, p *piece) error {
					dawdle(seed, p, place)
					if p.seq == 7 && place == int(seed%4) {
						return end()
					} else if p.seq > 7 {
						return errors.New("a later chunk's error")
					}
					return nil
				}
				loop, committed := counting(20, 3,
					stage(false, func(p *piece) error { return at(1, p) }), stage(true, func(p *piece) error { return at(2, p) }))
				cut, commit := loop.Cut, loop.Commit
				loop.Cut = func(ctx context.Context, p *piece) error {
					if err := cut(ctx, p); err != nil || p.seq != 7 {
						return err
					}
					return at(0, p)
				}
				loop.Commit = func(ctx context.Context, p *piece) error {
					if err := at(3, p); err != nil {
						return err
					}
					return commit(ctx, p)
				}
				expect.Says(t, loop.Run(t.Context()), want)
				expect.Equal(t, fmt.Sprint(*committed), fmt.Sprint(pieces(7, 1)))
			})
		})
	}
}

func TestLoopEndsEarly(t *testing.T) {
	for name, outcome := range map[string]struct{ commit, run error }{"done": {batch.ErrDone, nil}, "failed": {errBoom, errBoom}} {
		t.Run(name, func(t *testing.T) {
			// The stage drops the error of its flush, which must end the loop all the same.
			loop, committed := counting(1000, 2, batch.Stage[piece]{Run: func(_ context.Context, p *piece, flush func() error) error {
				_ = flush()
				p.part++
				return nil
			}})
			commit := loop.Commit
			loop.Commit = func(ctx context.Context, p *piece) error {
				if *p == (piece{3, 0}) {
					return outcome.commit
				}
				return commit(ctx, p)
			}
			expect.Is(t, loop.Run(t.Context()), outcome.run)
			expect.Equal(t, fmt.Sprint(*committed), fmt.Sprint(pieces(3, 2)))
		})
	}
}

func TestLoopWakesABlockedCut(t *testing.T) {
	loop, _ := counting(1, 2)
	var calls int
	blocked := make(chan struct{})
	loop.Cut = func(ctx context.Context, _ *piece) error {
		if calls++; calls == 2 {
			close(blocked)
			<-ctx.Done()
		}
		return ctx.Err()
	}
	loop.Commit = func(context.Context, *piece) error { <-blocked; return errBoom }
	expect.Is(t, loop.Run(t.Context()), errBoom)
}

func TestLoopCancel(t *testing.T) {
	seeds(t, 12, func(t *testing.T, seed uint64) {
		ctx, cancel := context.WithCancelCause(t.Context())
		loop, committed := counting(1000, 3, stage(false, func(p *piece) error {
			if dawdle(seed, p, 0); p.seq == int(seed) {
				cancel(errBoom)
			}
			return nil
		}))
		expect.Is(t, loop.Run(ctx), errBoom)
		expect.Equal(t, fmt.Sprint(*committed), fmt.Sprint(pieces(min(len(*committed), int(seed)), 1)))
		expect.Is(t, loop.Run(ctx), errBoom)
	})
}

func TestLoopOverNothing(t *testing.T) {
	loop, committed := counting(0, 0)
	expect.Is(t, loop.Run(t.Context()), nil)
	expect.Equal(t, len(*committed), 0)
}

func TestPanicErrorKeepsItsCause(t *testing.T) {
	loop, _ := counting(1, 1, stage(false, func(*piece) error { panic(errBoom) }))
	err := loop.Run(t.Context())
	expect.Is(t, err, errBoom)
	expect.Says(t, err, "loop_test.go")
}
