package flow

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A terminal is the loader through which a flow's caller gets its rows.
type terminal struct {
	loader.Unstaged
	name   string
	traits loader.Traits
	// bind, if set, narrows the columns that are needed.
	bind func(in rows.Schema) (barrier.Input, error)
	// reset, if set, is called each time the run starts.
	reset func(setup loader.Setup)
	// encode works on chunks in parallel, and returns what to do with each in its partition's order.
	encode func(partition int, chunk rows.Rows, fail rows.Fail) (loader.Commit, error)
}

func (t *terminal) String() string { return t.name }

func (t *terminal) Traits() loader.Traits { return t.traits }

func (t *terminal) Bind(in rows.Schema) (barrier.Input, error) {
	if t.bind == nil {
		return barrier.Input{}, nil
	}
	return t.bind(in)
}

func (t *terminal) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	if t.reset != nil {
		t.reset(setup)
	}
	return t, nil
}

func (t *terminal) Open(_ context.Context, partition int, _ loader.Position) (loader.Writer, error) {
	return terminalWriter{t, partition}, nil
}

type terminalWriter struct {
	terminal  *terminal
	partition int
}

func (w terminalWriter) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	return w.terminal.encode(w.partition, chunk, fail)
}

func (terminalWriter) Finish(context.Context) (loader.Position, error) { return nil, nil }

func (terminalWriter) Close() error { return nil }

// deliver runs a flow that ends in t.
func (f Flow) deliver(ctx context.Context, t plan.Terminal, list []Option) error {
	o, err := newOptions(list)
	if err != nil {
		return err
	}
	if o.repository != nil || o.Handler != nil || o.Executor != nil {
		return fmt.Errorf("%s refuses flow.Job, flow.Executor and flow.Handler: rows from another run or process could not be returned", t)
	}
	if !t.Traits().Staged { // rows that are handed over as they come must come in order
		o.Partitions = 1
	}
	_, err = f.execute(ctx, o)
	return err
}
