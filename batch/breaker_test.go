package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
)

func TestBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker, down := batch.NewBreaker(2, time.Minute), batch.Transient(errBoom)
		call := func(err error) error { return breaker.Do(func() error { return err }) }
		for _, err := range []error{errBoom, errBoom, down, nil, down, down} {
			is(t, call(err), err)
		}
		is(t, call(nil), batch.ErrCircuitOpen)
		time.Sleep(time.Minute)
		is(t, call(down), down)
		says(t, call(nil), "the circuit is open after: boom")
		time.Sleep(time.Minute)
		is(t, breaker.Do(func() error {
			is(t, call(nil), batch.ErrCircuitOpen)
			return nil
		}), nil)
		is(t, call(nil), nil)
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
		is(t, err, batch.ErrCircuitOpen)
		_, err = runStep(t, step.Retry(batch.Retry(30)))
		is(t, err, nil)
		equal(t, out.items, numbers(3))
	})
}
