package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker, down := batch.NewBreaker(2, time.Minute), batch.Transient(errBoom)
		call := func(err error) error { return breaker.Do(func() error { return err }) }
		for _, err := range []error{errBoom, errBoom, down, nil, down, down} {
			expect.Is(t, call(err), err)
		}
		expect.Is(t, call(nil), batch.ErrCircuitOpen)
		time.Sleep(time.Minute)
		expect.Is(t, call(down), down)
		expect.Says(t, call(nil), "the circuit is open after: boom")
		time.Sleep(time.Minute)
		expect.Is(t, breaker.Do(func() error {
			expect.Is(t, call(nil), batch.ErrCircuitOpen)
			return nil
		}), nil)
		expect.Is(t, call(nil), nil)
	})
}

func TestOpenCircuitIsRetriedAndNeverSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker, out := batch.NewBreaker(1, time.Minute), list[int]{refuse: failOnce(batch.Transient(errBoom), 1)}
		writer := batch.WriterFunc[int](func(ctx context.Context, items []int) error {
			return breaker.Do(func() error { return out.Write(ctx, items) })
		})
		step := batch.ChunkStep("copy", 3, batch.FromSlice(numbers(3)), nil, writer).Skip(batch.Skip(9).If(func(error) bool { return true }))
		_, err := runStep(t, step)
		expect.Is(t, err, batch.ErrCircuitOpen)
		_, err = runStep(t, step.Retry(batch.Retry(30)))
		expect.Is(t, err, nil)
		expect.Equal(t, out.items, numbers(3))
	})
}
