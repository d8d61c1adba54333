package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

const checkpointEvery = time.Second

// commit makes a piece's parts take effect, in order.
func (p *pipeline) commit(ctx context.Context, w *work) error {
	w.spreadCutoff()
	for _, pt := range w.parts {
		if pt.err != nil {
			return p.commitFailure(ctx, pt)
		}
		if err := p.commitPart(ctx, w, pt); err != nil {
			return err
		}
		if p.showProgress(w, pt); pt.stopped {
			return batch.ErrDone
		}
		if err := p.checkpointIfDue(ctx, w, pt); err != nil {
			return err
		}
	}
	clear(w.parts)
	w.parts = w.parts[:0]
	w.memory.Scratch.Reset()
	return nil
}

// commitFailure writes nothing of a part that ends in a failure. Only the flow's caller still
// gets the rows before it, so that what an iterator yields does not depend on the chunks.
func (p *pipeline) commitFailure(ctx context.Context, pt *part) error {
	p.peek(pt)
	last := len(p.stations) - 1
	if commit := pt.passages[last].commit; commit != nil && p.stations[last].IsTerminal() && len(pt.rejects) == 0 {
		if err := commit(ctx, receipt{p, last, pt.passages[last].in}); err != nil {
			return err
		}
	}
	return pt.err
}

func (p *pipeline) commitPart(ctx context.Context, w *work, pt *part) error {
	slices.SortStableFunc(pt.rejects, func(a, b reject) int { return a.record - b.record })
	for _, r := range pt.rejects {
		if pt.cut && r.record >= pt.cutoff {
			break
		}
		if err := p.reject(r); err != nil {
			return p.stations[r.station].Blame(err)
		}
	}
	for i, passage := range pt.passages {
		if passage.commit == nil {
			continue
		}
		start := time.Now()
		err := p.retryTransient(ctx, func() error { return passage.commit(ctx, receipt{p, i, passage.in}) })
		if p.clocks.since(p.stations[i].ID, start); err != nil {
			return p.stations[i].Blame(err)
		}
	}
	p.count(w, pt)
	p.peek(pt)
	return p.writeRejects(ctx)
}

func (p *pipeline) count(w *work, pt *part) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, passage := range pt.passages {
		s := p.stations[i]
		in, out := pt.needed(passage.in), pt.needed(passage.out)
		if s.input > 0 && s.Bound.Lookup {
			p.checkpoint.Tallies[s.ID].LookedUp += int64(in)
		} else {
			p.checkpoint.Tallies[s.ID].add(Tally{In: int64(in), Out: int64(out)})
		}
		if watch := p.checkpoint.Watches[s.ID]; watch != nil {
			watch.see(passage.out, out, w.omitted)
		}
	}
}

// reject skips a row, or returns the error with which the run fails.
func (p *pipeline) reject(r reject) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.skipping() {
		return r.err
	}
	if err := p.Skip.Check(r.err, p.skipped); err != nil {
		return err
	}
	s := p.stations[r.station]
	if p.skipped++; s.input > 0 && s.Bound.Lookup {
		p.checkpoint.Tallies[s.ID].add(Tally{In: 1, LookedUp: -1})
	}
	p.checkpoint.Tallies[s.ID].Skipped++
	p.refused = append(p.refused, r)
	return nil
}

// A receipt is a [loader.Receipt] for one chunk.
type receipt struct {
	p       *pipeline
	station int
	chunk   rows.Rows
}

func (r receipt) Written(n int) {
	if s := r.p.stations[r.station]; s.Loader != nil && !s.IsTerminal() {
		r.p.mu.Lock()
		defer r.p.mu.Unlock()
		r.p.checkpoint.Tallies[s.ID].Written += int64(n)
	}
}

func (r receipt) Refused(row int, err error) error {
	return r.p.reject(reject{station: r.station, err: rows.Locate(err, r.chunk.Place(row))})
}

func (p *pipeline) checkpointIfDue(ctx context.Context, w *work, pt *part) error {
	stopping := p.execution.Stopping()
	var position []byte
	var taken int
	if p.resumable && pt.taken > 0 && (p.ChunkSize > 0 || stopping || time.Since(p.savedAt) >= checkpointEvery) {
		position, taken = extractor.Resume(w.piece, pt.taken)
	}
	if position == nil {
		if stopping && (pt.taken > 0 || !p.resumable) {
			return batch.ErrStopped
		}
		return nil
	}
	p.checkpoint.Position, p.checkpoint.Taken = position, taken
	err := p.collectPositions(ctx, func(w loader.Writer) (loader.Position, error) {
		return w.(loader.Checkpointer).Checkpoint(ctx)
	})
	if err != nil {
		return err
	}
	return p.save(ctx)
}

// collectPositions asks every writer, the rejects' last, since the others may still refuse rows.
func (p *pipeline) collectPositions(ctx context.Context, ask func(loader.Writer) (loader.Position, error)) error {
	positions := map[int]loader.Position{}
	for i, writer := range p.writers {
		if writer == nil {
			continue
		}
		s := p.stationAt(i)
		if i == len(p.stations) {
			if err := p.writeRejects(ctx); err != nil {
				return err
			}
		}
		var err error
		start := time.Now()
		positions[s.ID], err = ask(writer)
		if p.clocks.since(s.ID, start); err != nil {
			return s.Blame(err)
		}
	}
	p.checkpoint.Writers = positions
	return nil
}

func (p *pipeline) finish(ctx context.Context) error {
	if err := p.collectPositions(ctx, func(w loader.Writer) (loader.Position, error) { return w.Finish(ctx) }); err != nil {
		return err
	}
	if err := p.close(); err != nil {
		return err
	}
	p.checkpoint.Finished = true
	if err := p.save(ctx); !errors.Is(err, batch.ErrStopped) {
		return err
	}
	return nil
}

func (p *pipeline) save(ctx context.Context) error {
	p.clocks.moveTo(p.checkpoint.Tallies)
	total := sum(p.plan.Stages, p.checkpoint.Tallies, false)
	delta := total.Sub(p.counted)
	p.execution.Context.SetBytes(checkpointKey, checkpointFormat.Encode(p.checkpoint))
	err := p.execution.Commit(ctx, delta)
	p.counted, p.savedAt = total, time.Now()
	return err
}
