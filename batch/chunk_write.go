package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/errs"
)

// A span is the records of a chunk from one index up to another.
type span struct{ from, to int }

// outputs returns where in c.out the span's items lie.
func (c *chunk[I, O]) outputs(s span) (from, to int) {
	from, _ = slices.BinarySearch(c.origin, s.from)
	to, _ = slices.BinarySearch(c.origin, s.to)
	return from, to
}

func (r *chunkRun[I, O]) commit(ctx context.Context, c *chunk[I, O]) error {
	err := r.resolve(ctx, c, span{0, len(c.in)})
	if err == nil && r.idle != nil {
		r.idle <- struct{}{}
	}
	return err
}

// resolve writes and commits a span, whole or in halves. Each commit covers only records that are
// written, filtered or skipped, so a crash among the halves loses nothing.
func (r *chunkRun[I, O]) resolve(ctx context.Context, c *chunk[I, O], s span) error {
	var afterwards error
	var skipped int64
	failed := r.retryIn(ctx, Writing).Do(ctx, func() (failed error) {
		failed, afterwards = r.e.commitWork(ctx, r.shared, func(ctx context.Context) (Counts, error) {
			delta, err := r.attempt(ctx, c, s)
			skipped = delta.Skipped
			return delta, err
		})
		return failed
	})
	if failed == nil {
		if skipped > 0 && !r.e.inDoubt {
			r.announceSkips(ctx, c, s)
		}
		r.skipped += skipped
		return afterwards
	}
	if !mayRepeat(failed) {
		return failed
	}
	from, to := c.outputs(s)
	switch {
	case to-from == 1:
		if err := r.excuse(ctx, c, c.origin[from], Writing, failed); err != nil {
			return err
		}
		c.out, c.origin = slices.Delete(c.out, from, to), slices.Delete(c.origin, from, to)
		return r.resolve(ctx, c, s)
	case ctx.Err() != nil || !r.skip.Skippable(failed):
		return fmt.Errorf("write items %d to %d: %w", c.first+int64(s.from)+1, c.first+int64(s.to), failed)
	}
	middle := c.origin[(from+to)/2]
	if err := r.resolve(ctx, c, span{s.from, middle}); err != nil {
		return err
	}
	return r.resolve(ctx, c, span{middle, s.to})
}

// attempt writes a span and puts the position after it in the Context. Every error but that of a
// write that wrote nothing is a finalError.
func (r *chunkRun[I, O]) attempt(ctx context.Context, c *chunk[I, O], s span) (Counts, error) {
	rejects, err := r.rejectsIn(c, s)
	if err != nil {
		return Counts{}, finalError{err}
	}
	from, to := c.outputs(s)
	delta := Counts{Written: int64(to - from)}
	if from < to {
		if refused, partial, err := asItemErrors(r.writer.Write(ctx, c.out[from:to:to])); partial {
			earlier := len(rejects)
			if err = r.rewrite(ctx, c, from, to, refused); err == nil {
				rejects, err = r.rejectsIn(c, s)
			}
			if err != nil {
				return Counts{}, r.afterWrite(err)
			}
			delta.Written -= int64(len(rejects) - earlier)
		} else if err != nil {
			return Counts{}, err
		}
	}
	for _, reject := range rejects {
		delta.AddSkipped(reject.Phase, 1)
	}
	delta.Read = int64(s.to-s.from) - delta.ReadSkipped
	delta.Filtered = delta.Read - delta.Written - delta.ProcessSkipped - delta.WriteSkipped
	if err := r.advance(ctx, c, s, rejects); err != nil {
		return Counts{}, r.afterWrite(err)
	}
	return delta, nil
}

// afterWrite makes a finalError of one that came between a write and its commit, and warns if
// nothing will undo that write.
func (r *chunkRun[I, O]) afterWrite(err error) error {
	if r.target.stream == nil && !r.shared && r.restart != selfResuming {
		err = fmt.Errorf("%w (a restart writes this chunk's written items again)", err)
	}
	return finalError{err}
}

// rewrite retries or skips, one by one, the items that the writer named.
func (r *chunkRun[I, O]) rewrite(ctx context.Context, c *chunk[I, O], from, to int, refused ItemErrors) error {
	for _, index := range slices.Sorted(maps.Keys(refused)) {
		i := from + index
		if i < from || i >= to {
			return fmt.Errorf("the writer was given %d items, and reports an error in item %d: %w", to-from, index, refused[index])
		}
		err := r.retryIn(ctx, Writing).Again(ctx, refused[index], func() error {
			alone, _, err := asItemErrors(r.writer.Write(ctx, c.out[i:i+1:i+1]))
			for _, cause := range alone {
				err = errs.Also(err, cause)
			}
			return err
		})
		if err := r.excuse(ctx, c, c.origin[i], Writing, err); err != nil {
			return err
		}
	}
	return nil
}

// rejectsIn returns the span's skipped records, or an error if they pass the limit.
func (r *chunkRun[I, O]) rejectsIn(c *chunk[I, O], s span) (rejects []Reject[I], _ error) {
	for i := s.from; c.failed != nil && i < s.to; i++ {
		f, failed := c.failed[i]
		if !failed {
			continue
		}
		if err := r.skip.Check(f.err, r.skipped+int64(len(rejects))); err != nil {
			return nil, c.describe(i, f.phase, err)
		}
		rejects = append(rejects, Reject[I]{
			Step: r.e.Path(), Position: c.first + int64(i) + 1, Phase: f.phase, Item: c.in[i],
			Cause: strings.ToValidUTF8(f.err.Error(), "\uFFFD"), Err: f.err,
		})
	}
	return rejects, nil
}

// advance hands the rejects over, and puts every position in the Context.
func (r *chunkRun[I, O]) advance(ctx context.Context, c *chunk[I, O], s span, rejects []Reject[I]) error {
	saved := &r.e.Context
	if len(rejects) > 0 {
		noteSkips(saved, rejects)
		if r.rejects != nil {
			if err := r.sink.wrap("writing", r.rejects.Write(ctx, rejects)); err != nil {
				return err
			}
			if err := r.sink.saveIn(ctx, saved); err != nil {
				return err
			}
		}
	}
	if s.to < len(c.in) {
		saved.SetInt(aheadKey, int64(s.to))
	} else {
		r.setPassed(c.first + int64(s.to))
		r.source.put(saved, c.readerAfter)
		r.transform.put(saved, c.processorAfter)
	}
	return r.target.saveIn(ctx, saved)
}
