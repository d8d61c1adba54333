package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// A chunk is a run of the source's records. A record is an item, or an error in place of one.
type chunk[I, O any] struct {
	first  int64 // how many records came before it
	in     []I   // one for each record
	out    []O
	origin []int // for each of out, its index in in
	failed map[int]failure

	readerAfter, processorAfter ExecutionContext
}

type failure struct {
	phase Phase
	err   error
}

func (c *chunk[I, O]) fail(record int, phase Phase, err error) {
	if c.failed == nil {
		c.failed = map[int]failure{}
	}
	c.failed[record] = failure{phase, err}
}

func (c *chunk[I, O]) describe(record int, phase Phase, err error) error {
	return fmt.Errorf("%s item %d: %w", phase, c.first+int64(record)+1, err)
}

// The saved position is the streams' own, taken after passedKey records, plus aheadKey records
// of a chunk that was committed in part.
const (
	passedKey = "batch.passed"
	aheadKey  = "batch.ahead"
)

type chunkRun[I, O any] struct {
	ChunkedStep[I, O]
	e                               *StepExecution
	source, transform, target, sink part
	idle                            chan struct{} // if set, holds a token while no chunk is under way

	passed int64 // records cut so far
	ended  bool

	skipped int64 // committed by this start
}

func newChunkRun[I, O any](s ChunkedStep[I, O], e *StepExecution) *chunkRun[I, O] {
	r := &chunkRun[I, O]{
		ChunkedStep: s, e: e,
		source: part{role: "reader", value: s.reader}, transform: part{role: "processor", value: s.processor},
		target: part{role: "writer", value: s.writer}, sink: part{role: "rejects", value: s.rejects},
	}
	if s.restart == selfResuming {
		r.idle = make(chan struct{}, 1)
		r.idle <- struct{}{}
	}
	return r
}

func (r *chunkRun[I, O]) parts() []*part { return []*part{&r.source, &r.transform, &r.sink, &r.target} }

// open brings the streams to the saved position, and saves where they start, so that a crash in
// the first chunk goes back there too.
func (r *chunkRun[I, O]) open(ctx context.Context) error {
	before := r.e.Context
	passed, ahead := before.IntOr(passedKey, 0), before.IntOr(aheadKey, 0)
	r.passed = passed + ahead
	positioned := len(before.section(r.source.prefix()).slots) > 0
	if _, stream := r.reader.(Stream); positioned && !stream {
		return errors.New("the checkpoint holds the position of another kind of reader")
	}
	if !positioned && r.passed > 0 && r.restart == refuseRestart {
		return fmt.Errorf("%d items were committed, but the reader saves no position: make it a Stream, or choose Replay or SelfResuming", r.passed)
	}
	for _, p := range r.parts() {
		if err := p.open(ctx, r.e); err != nil {
			return err
		}
	}
	if r.restart != selfResuming {
		from := int64(0)
		if positioned {
			from = passed
		}
		if err := r.passOver(ctx, from, passed); err != nil {
			return err
		}
	}
	if ahead > 0 {
		r.setPassed(r.passed)
		if err := errs.Also(r.source.saveIn(ctx, &r.e.Context), r.transform.saveIn(ctx, &r.e.Context)); err != nil {
			return err
		}
	}
	if r.e.Context.Equal(before) {
		return nil
	}
	return r.e.save(ctx, Counts{})
}

func (r *chunkRun[I, O]) setPassed(records int64) {
	r.e.Context.SetInt(passedKey, records)
	r.e.Context.Delete(aheadKey)
}

// passOver reads the committed records that lie past the reader's position. A processor with a
// position sees again those that lie past its own.
func (r *chunkRun[I, O]) passOver(ctx context.Context, from, processed int64) error {
	for n := from; n < r.passed; n++ {
		item, err := r.reader.Read(ctx)
		if err != nil {
			if item, err = r.readAgain(ctx, item, err); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
				return shrunkError(r.passed, n)
			}
		}
		if err == nil && n >= processed && r.transform.stream != nil {
			if _, err = r.processor.Process(ctx, item); err != nil {
				_, err = r.processAgain(ctx, item, err)
			}
		}
		if err != nil && !errors.Is(err, ErrFiltered) && !r.skip.Skippable(err) {
			return fmt.Errorf("passing over item %d: %w", n+1, err)
		}
		if err := r.e.interrupted(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *chunkRun[I, O]) readAgain(ctx context.Context, item I, err error) (I, error) {
	ended := err == io.EOF //nolint:errorlint // a wrapped EOF is a failure
	if !ended {
		err = r.retryIn(ctx, Reading).Again(ctx, err, func() (err error) {
			item, err = r.reader.Read(ctx)
			if ended = err == io.EOF; ended { //nolint:errorlint // as above
				return nil
			}
			return err
		})
	}
	if ended {
		return item, io.EOF
	}
	return item, err
}

func (r *chunkRun[I, O]) processAgain(ctx context.Context, item I, err error) (out O, _ error) {
	filtered := errors.Is(err, ErrFiltered)
	if !filtered {
		err = r.retryIn(ctx, Processing).Again(ctx, err, func() (err error) {
			out, err = r.processor.Process(ctx, item)
			if filtered = errors.Is(err, ErrFiltered); filtered {
				return nil
			}
			return err
		})
	}
	if filtered {
		return out, ErrFiltered
	}
	return out, err
}

func (r *chunkRun[I, O]) cut(ctx context.Context, c *chunk[I, O]) (err error) {
	if r.idle != nil {
		select {
		case <-r.idle:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	c.first, c.in, c.failed = r.passed, c.in[:0], nil
	began := time.Now()
	for !r.ended && len(c.in) < r.size {
		item, err := r.reader.Read(ctx)
		if err != nil {
			if item, err = r.readAgain(ctx, item, err); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
				r.ended = true
				break
			}
			if err := r.excuse(ctx, c, len(c.in), Reading, err); err != nil {
				return err
			}
		}
		c.in = append(c.in, item)
		if r.maxWait > 0 && time.Since(began) >= r.maxWait {
			break
		}
	}
	if len(c.in) == 0 {
		return io.EOF
	}
	r.passed += int64(len(c.in))
	c.readerAfter, err = r.source.save(ctx)
	return err
}

// excuse marks a record as skipped, or returns its error if that is not of a kind to skip.
// The limit is checked at the commit, where chunks come in order.
func (r *chunkRun[I, O]) excuse(ctx context.Context, c *chunk[I, O], record int, phase Phase, err error) error {
	switch {
	case err == nil:
	case ctx.Err() == nil && r.skip.Skippable(err):
		c.fail(record, phase, err)
	default:
		return c.describe(record, phase, err)
	}
	return nil
}

func (r *chunkRun[I, O]) process(ctx context.Context, c *chunk[I, O], _ func() error) (err error) {
	out, origin := slices.Grow(c.out[:0], len(c.in)), slices.Grow(c.origin[:0], len(c.in))
	unprocessed, _ := any(c.in).([]O)
	for i, item := range c.in {
		if c.failed != nil && c.failed[i].err != nil {
			continue
		}
		var result O
		if r.processor == nil {
			result = unprocessed[i]
		} else if result, err = r.processor.Process(ctx, item); err != nil {
			if result, err = r.processAgain(ctx, item, err); errors.Is(err, ErrFiltered) {
				continue
			} else if err != nil {
				if err := r.excuse(ctx, c, i, Processing, err); err != nil {
					return err
				}
				continue
			}
		}
		out, origin = append(out, result), append(origin, i)
	}
	c.out, c.origin = out, origin
	c.processorAfter, err = r.transform.save(ctx)
	return err
}

func (r *chunkRun[I, O]) finish(ctx context.Context) error {
	for _, p := range r.parts() {
		if err := p.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *chunkRun[I, O]) close() (err error) {
	for _, p := range slices.Backward(r.parts()) {
		err = errs.Also(err, p.close())
	}
	return err
}
