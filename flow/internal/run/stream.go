package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A stream is the next segment to run, joined with those after it whose barriers let rows pass.
type stream struct {
	source   extractor.Source
	stations []station // the first stands for the source
	limit    int64     // of records, or 0
	segments int       // how many it covers
}

// A station is a stage's part in a stream.
type station struct {
	*plan.Stage
	op    *transformer.Operator // or nil, if it is the source or has a writer
	input int                   // which input of a barrier its writer takes
}

func (s station) writes() bool { return s.op == nil }

// needed spares an operator that drops or repeats rows the copying of columns that no stage reads any more.
// A positional one gets them all, since [plan.PushLimit] may have moved it ahead of their readers.
func (s station) needed(in rows.Rows) rows.Rows {
	if s.op.OneToOne || s.op.Positional {
		return in
	}
	return in.Keep(s.Inputs[s.input].Wanted.Has)
}

func (r *run) withStream(ctx context.Context, use func(*stream) error) (err error) {
	segments := r.plan.Segments[r.state.Done:]
	head := segments[0].Head
	s := &stream{source: r.sources[head.ID], stations: []station{{Stage: head}}}
	for _, segment := range segments {
		body, limit := plan.PushLimit(segment.Body, r.skipping())
		if s.segments++; s.segments == 1 {
			s.limit = limit
		}
		for _, stage := range body {
			if s.stations = append(s.stations, station{Stage: stage}); stage.Transformer != nil {
				s.stations[len(s.stations)-1].op = &stage.Op
			}
		}
		if segment.Into == nil {
			break
		}
		last := station{Stage: segment.Into, input: segment.Input}
		if streamer, ok := r.barriers[last.ID].(barrier.Streamer); ok && last.input == 0 && last.Bound.Lookup {
			start := time.Now()
			last.op, err = streamer.Stream(ctx, r.state.Inputs[last.ID])
			if r.charge(last.ID, start); err != nil {
				return last.Blame(err)
			}
		}
		if s.stations = append(s.stations, last); last.writes() {
			break
		}
	}
	r.reached = r.state.Done + s.segments
	if head.Barrier != nil {
		if s.source, err = r.results(ctx, head); err != nil {
			return head.Blame(err)
		}
		defer func() { err = errs.Also(err, head.Blame(s.source.Close(context.WithoutCancel(ctx)))) }()
	}
	return use(s)
}

func (r *run) childName() string {
	name := fmt.Sprintf("step%d", r.state.Done+1)
	if r.state.Generation > 1 {
		name += fmt.Sprintf(".%d", r.state.Generation)
	}
	return name
}

// runNext runs the next stream to its end, and records that.
func (r *run) runNext(ctx context.Context, e *batch.StepExecution) error {
	return r.withStream(ctx, func(s *stream) error {
		report, failure := e.RunChild(ctx, described{r.child(s), s.String()})
		if wrapped, ok := failure.(*batch.StepError); ok { //nolint:errorlint // the child's name means nothing to the user
			failure = wrapped.Err
		}
		partitions := report.Steps
		if len(partitions) == 0 {
			partitions = []batch.Report{report}
		}
		checkpoints := make([]checkpoint, len(partitions))
		for i, partition := range partitions {
			var err error
			if checkpoints[i], err = savedCheckpoint(partition.Context); err != nil {
				return errs.Also(failure, err)
			}
			for id, tally := range checkpoints[i].Tallies {
				r.state.Tallies[id].add(tally)
			}
		}
		if failure != nil {
			return failure
		}
		if err := r.complete(ctx, s, checkpoints); err != nil {
			return err
		}
		return r.save(ctx, e, batch.Counts{})
	})
}

func (r *run) child(s *stream) batch.Step {
	worker := func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, e *batch.StepExecution) error {
			return r.runPartition(ctx, e, s, p.Index)
		})
	}
	if !r.state.Partitioned {
		return worker(batch.Partition{Name: r.childName()})
	}
	step := batch.PartitionStep(r.childName(), batch.PartitionerFunc(s.split), worker).GridSize(r.Partitions)
	if slices.ContainsFunc(s.stations, func(s station) bool { return loader.InfoOf(r.targets[s.ID]).OneWriter }) {
		step = step.GridSize(1)
	}
	switch {
	case r.Handler != nil:
		return step.Handler(r.Handler)
	case r.Executor != nil:
		return step.Executor(r.Executor)
	}
	return step.Executor(batch.Goroutines(r.Workers))
}

// split gives one partition where the source cannot be split, or a stage must see all rows in order.
func (s *stream) split(ctx context.Context, n int) ([]batch.Partition, error) {
	var parts [][]byte
	splitter, ok := s.source.(extractor.Splitter)
	if ok && n > 1 && !slices.ContainsFunc(s.stations, func(s station) bool { return s.op != nil && s.op.Positional }) {
		var err error
		if parts, err = splitter.Split(ctx, n); err != nil {
			return nil, s.stations[0].Blame(err)
		} else if len(parts) > n {
			return nil, s.stations[0].Blame(errors.New("it split into more parts than were asked for"))
		}
	}
	partitions := make([]batch.Partition, max(len(parts), 1))
	for i, part := range parts {
		partitions[i].Context.SetBytes(checkpointKey, checkpointFormat.Encode(checkpoint{Part: part, Parts: len(parts)}))
	}
	return partitions, nil
}

// complete checks what only all partitions together can show, and notes their results.
func (r *run) complete(ctx context.Context, s *stream, checkpoints []checkpoint) error {
	if skipped := sum(r.plan.Stages, r.state.Tallies, false).Skipped; skipped > r.Skip.Limit() {
		return fmt.Errorf("%w: %d rows failed, and %d may", batch.ErrSkipLimit, skipped, r.Skip.Limit())
	}
	for _, station := range s.stations {
		if err := checkAppeared(station.Stage, checkpoints); err != nil && !r.continuing(station.Stage) {
			return err
		}
	}
	if r.state.Finished == nil {
		r.state.Finished = map[int][]loader.Position{}
	}
	written := map[int][]loader.Position{}
	for _, c := range checkpoints {
		for id, position := range c.Writers {
			written[id] = append(written[id], position)
		}
	}
	if last := s.stations[len(s.stations)-1]; len(s.stations) > 1 && last.Barrier != nil && last.writes() {
		if err := r.sealInput(ctx, last, written[last.ID]); err != nil {
			return last.Blame(err)
		}
		delete(written, last.ID)
	}
	for id, positions := range written {
		r.state.Finished[id] = append(r.state.Finished[id], positions...)
	}
	r.state.Done += s.segments
	return nil
}

func (r *run) sealInput(ctx context.Context, s station, finished []loader.Position) (err error) {
	if r.state.Inputs == nil {
		r.state.Inputs = map[int][]loader.Position{}
	}
	if r.state.Inputs[s.ID] == nil {
		r.state.Inputs[s.ID] = make([]loader.Position, len(s.Inputs))
	}
	defer r.charge(s.ID, time.Now())
	r.state.Inputs[s.ID][s.input], err = r.barriers[s.ID].Seal(ctx, s.input, finished)
	return err
}
