package arrow

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// Records starts a flow and returns its rows as batches that share their memory and stay valid.
// The flow's columns and types must be known before it runs; give documents theirs with Select and Cast.
//
// The reader must be released. Doing so early cancels the run, so that its loads publish nothing.
func Records(ctx context.Context, f flow.Flow, options ...flow.Option) (array.RecordReader, error) {
	r := &recordReader{}
	r.users.Store(1)
	r.pull, r.stop = iter.Pull2(f.Rows(fixing{&r.columns}).Chunks(ctx, options...))
	if r.first = r.Next(); r.err != nil { // only a flow that runs has its final types
		r.stop()
		return nil, r.err
	}
	return r, nil
}

// fixing notes a flow's schema, and gives every chunk just that.
type fixing struct{ schema *rows.Schema }

func (fixing) String() string { return "Records()" }

func (f fixing) Bind(in rows.Schema) (transformer.Operator, error) {
	if in.IsOpen() {
		return transformer.Operator{}, errors.New("the columns are not known before the run; name them with Select")
	}
	if k := slices.IndexFunc(in.Fields(), isMixed); k >= 0 {
		return transformer.Operator{}, fmt.Errorf("column %q has no one type; give it one with Cast", in.Fields()[k].Name)
	}
	*f.schema = in
	apply := func(_ context.Context, chunk rows.Rows, out transformer.Output) error {
		failures := rows.NewFailures(chunk, out.Fail)
		failNullKeys(chunk, failures.Fail)
		fixed := cast.Chunk(chunk, in, failures.Fail)
		for k, name := range in.Names() { // the chunk keeps its rows' origin
			chunk = chunk.With(name, *fixed.Column(k))
		}
		return out.Emit(failures.Without(chunk.Select(in.Names()...)))
	}
	return transformer.Operator{Schema: in, Apply: apply, Parallel: true, Pure: true, OneToOne: true}, nil
}

func isMixed(f entry.Field) bool { return f.Type.Holds(entry.KindAny) }

func schemaOf(columns rows.Schema) *arrow.Schema { return rows.Empty(columns).RecordBatch().Schema() }

type recordReader struct {
	columns rows.Schema
	pull    func() (rows.Rows, error, bool)
	stop    func()
	users   atomic.Int64
	record  arrow.RecordBatch
	first   bool // record is there, and Next has yet to say so
	err     error
}

func (r *recordReader) Next() bool {
	if r.first {
		r.first = false
		return true
	}
	chunk, err, more := r.pull()
	if r.record = nil; err != nil {
		r.err = err
	} else if more {
		r.record = chunk.RecordBatch()
	}
	return r.record != nil
}

func (r *recordReader) Schema() *arrow.Schema { return schemaOf(r.columns) }

func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }

func (r *recordReader) Record() arrow.RecordBatch { return r.record }

func (r *recordReader) Err() error { return r.err }

func (r *recordReader) Retain() { r.users.Add(1) }

func (r *recordReader) Release() {
	if r.users.Add(-1) == 0 {
		r.stop()
	}
}
