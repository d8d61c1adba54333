package run

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A pipeline runs one partition of a stream.
type pipeline struct {
	*run
	*stream
	execution *batch.StepExecution
	cutter    extractor.Cutter
	writers   []loader.Writer // by station; the rejects' follows the last
	recycle   bool            // no station keeps a chunk
	resumable bool
	clocks    clocks
	observed  bool
	arenas    []*[2]rows.Arena
	toSkip    int              // records that an earlier run committed
	progress  []Tally          // by station: how far a positional operator has run ahead
	glimpses  map[int]*glimpse // by station

	// What has committed. Receipts may come from other goroutines.
	mu         sync.Mutex
	checkpoint checkpoint
	refused    []reject
	skipped    int64
	counted    batch.Counts
	savedAt    time.Time
	done       float64 // the share of the input
}

func (r *run) runPartition(ctx context.Context, e *batch.StepExecution, s *stream, partition int) (err error) {
	p := &pipeline{run: r, stream: s, execution: e, clocks: make(clocks, len(r.plan.Stages)+1), observed: e.Observed(), savedAt: time.Now()}
	if p.checkpoint, err = savedCheckpoint(e.Context); err != nil || p.checkpoint.Finished {
		return err
	}
	defer func() {
		if err = errs.Also(err, p.close()); err != nil && !r.Restartable {
			_ = p.save(context.WithoutCancel(ctx)) // for the report alone
		}
	}()
	if err := p.open(ctx, partition); err != nil {
		return err
	}
	if err := p.loop().Run(ctx); err != nil {
		return err
	}
	return p.finish(ctx)
}

func (p *pipeline) open(ctx context.Context, partition int) (err error) {
	c := &p.checkpoint
	if c.Tallies == nil {
		c.Tallies = make([]Tally, len(p.plan.Stages))
	}
	if c.Watches == nil {
		c.Watches = map[int]*watch{}
	}
	p.glimpses = p.peeks.open(p.stations, p.state.Generation, partition)
	p.counted = sum(p.plan.Stages, c.Tallies, false)
	p.skipped, p.toSkip = p.counted.Skipped, c.Taken
	p.recycle = !slices.ContainsFunc(p.stations[1:], station.Keeps)
	p.resumable = p.Restartable
	p.writers = make([]loader.Writer, len(p.stations)+1)
	for i, s := range p.stations {
		p.progress = append(p.progress, c.Tallies[s.ID])
		if len(s.Expects) > 0 && c.Watches[s.ID] == nil && (i == 0 || !s.writes()) {
			c.Watches[s.ID] = newWatch(s.Stage)
		}
		if i > 0 && s.writes() {
			if err := p.openWriter(ctx, i, partition); err != nil {
				return err
			}
		}
	}
	if p.skipping() {
		if err := p.openWriter(ctx, len(p.stations), len(p.state.Finished[p.rejectsStage().ID])+partition); err != nil {
			return err
		}
	}
	head := p.stations[0]
	scan := extractor.Scan{Columns: head.Wanted, Where: head.Where, Part: c.Part, From: c.Position, Measure: p.observed}
	if len(p.stations) > 1 && p.stations[1].op != nil {
		scan.Sieve = p.stations[1].op.Sieve
	}
	if p.limit > 0 {
		scan.Limit = p.limit - c.Tallies[head.ID].Out + int64(c.Taken)
	}
	defer p.clocks.since(head.ID, time.Now())
	p.cutter, err = p.source.Scan(ctx, scan)
	return head.Blame(err)
}

// stationAt returns a station, or the one that stands for the rejects.
func (p *pipeline) stationAt(i int) station {
	if i == len(p.stations) {
		return station{Stage: p.rejectsStage()}
	}
	return p.stations[i]
}

func (p *pipeline) openWriter(ctx context.Context, i, partition int) (err error) {
	s := p.stationAt(i)
	var writer loader.Writer
	if from := p.checkpoint.Writers[s.ID]; s.Barrier != nil {
		writer, err = p.barriers[s.ID].Open(ctx, s.input, partition, from)
	} else {
		writer, err = p.targets[s.ID].Open(ctx, partition, from)
	}
	if err != nil {
		return s.Blame(err)
	}
	_, checkpoints := writer.(loader.Checkpointer)
	p.writers[i], p.resumable = writer, p.resumable && checkpoints
	return nil
}

func (p *pipeline) close() (err error) {
	if p.cutter != nil {
		err = p.stations[0].Blame(p.cutter.Close())
	}
	for i, writer := range p.writers {
		if writer != nil {
			err = errs.Also(err, p.stationAt(i).Blame(writer.Close()))
		}
	}
	p.cutter, p.writers = nil, nil
	for _, arenas := range p.arenas {
		arenaPool.Put(arenas)
	}
	p.arenas = nil
	return err
}

func (p *pipeline) loop() batch.Loop[work] {
	decode := func(_ context.Context, w *work, _ func() error) error {
		if !w.decoded {
			p.decode(w, 0)
		}
		return nil
	}
	stages := []batch.Stage[work]{{Run: decode}}
	for i := 1; i < len(p.stations); i++ {
		op := p.stations[i].op
		stages = append(stages, batch.Stage[work]{
			Ordered: op != nil && (!op.Parallel || op.Positional),
			Run:     func(ctx context.Context, w *work, flush func() error) error { return p.pass(ctx, i, w, flush) },
		})
	}
	sharing := min(max(p.checkpoint.Parts, 1), p.Workers)
	return batch.Loop[work]{Workers: p.Workers / sharing, Cut: p.cut, Stages: stages, Commit: p.commit}
}

func (p *pipeline) cut(ctx context.Context, w *work) (err error) {
	if w.arenas == nil {
		w.arenas = arenaPool.Get().(*[2]rows.Arena)
		p.arenas = append(p.arenas, w.arenas)
		if w.memory.Scratch = &w.arenas[0]; p.recycle {
			w.memory.Chunks = &w.arenas[1]
		}
	}
	w.arenas[0].Reset()
	w.arenas[1].Reset()
	w.decoded, w.from = false, p.measure()
	err = p.retryTransient(ctx, func() (err error) {
		defer p.clocks.since(p.stations[0].ID, time.Now())
		w.piece, err = p.cutter.Cut(ctx, w.memory)
		return err
	})
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return err
	}
	if w.to = p.measure(); err == nil && p.toSkip > 0 { // the next piece's share of toSkip is known only after this one's
		p.toSkip -= p.decode(w, p.toSkip)
	}
	return p.stations[0].Blame(err)
}

// decode turns a piece into parts, leaving out up to skip records. It returns how many it left out.
func (p *pipeline) decode(w *work, skip int) int {
	defer p.clocks.since(p.stations[0].ID, time.Now())
	d, fault := w.piece.Decode()
	w.decoded = true
	w.memory.Scratch.Reset()
	p.divide(w, d, skip, fault)
	return min(skip, d.Len())
}

// pass takes a piece's parts through one station.
func (p *pipeline) pass(ctx context.Context, i int, w *work, flush func() error) error {
	s, parts := p.stations[i], w.parts
	w.parts = make([]*part, 0, len(parts))
	out := &output{pipeline: p, ctx: ctx, station: i, work: w, flush: flush, since: time.Now()}
	defer func() { p.clocks.since(s.ID, out.since) }()
	for _, pt := range parts {
		if s.Branch != nil {
			pt.rejoin(i - len(s.Branch))
		}
		out.begin(pt)
		var err error
		switch {
		case out.in.Len() == 0:
		case s.writes():
			pt.passages[i].commit, err = p.writers[i].Encode(out.in, w.memory.Scratch, out.Fail)
			if err == nil && s.Barrier == nil {
				err = out.Emit(out.in)
			}
		default:
			err = s.op.Apply(ctx, s.needed(out.in), out)
		}
		if out.aborted != nil {
			return out.aborted
		}
		if err != nil {
			out.ending = ending{err: s.Blame(err)}
		}
		if !out.end() {
			break
		}
	}
	return nil
}

func (r *run) skippable(err error) bool { return r.skipping() && r.Skip.Skippable(err) }

// retryTransient repeats a call to an adapter, which marks the errors after which that is safe.
func (r *run) retryTransient(ctx context.Context, call func() error) error {
	err := call()
	if err == nil || !batch.IsTransient(err) {
		return err
	}
	return r.Retry.If(batch.IsTransient).Again(ctx, err, call)
}
