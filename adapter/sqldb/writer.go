package sqldb

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A writer checks the values of one partition's chunks, and stages them.
type writer struct {
	*target
	earlier []part // of this partition, from earlier runs
	part    part
	add     func(context.Context, rows.Rows) error
	end     func() error
}

// A resumableWriter counts each row as it is staged.
type resumableWriter struct{ *writer }

// Open implements [loader.Target].
func (t *target) Open(ctx context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	w := &writer{target: t}
	if from != nil {
		if w.earlier, err = partsFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	if w.add, w.end, err = t.stage.open(ctx, &w.part); err != nil {
		return nil, err
	}
	if t.hasTrial() {
		return &trialWriter{writer: w}, nil
	}
	return resumableWriter{w}, nil
}

// screen leaves out the rows whose values the table would change, as far as that is known yet.
func (w *writer) screen(chunk rows.Rows, fail rows.Fail) (rows.Rows, error) {
	failures := rows.NewFailures(chunk, fail)
	if w.columns == nil {
		for _, f := range w.setup.Schema.Fields() {
			if f.Type.Kind != entry.KindAny { // else its type is known only at the end
				w.fit(chunk, f.Name, w.newColumn(f), slices.Contains(w.load.keys, f.Name), failures.Fail)
			}
		}
		return failures.Without(chunk), nil
	}
	names := w.names([]part{{Columns: noteChunk(nil, chunk)}})
	columns, err := match(w.columns, names)
	if err != nil {
		return chunk, err
	}
	for i, name := range names {
		w.fit(chunk, name, columns[i], slices.Contains(w.load.keys, name), failures.Fail)
	}
	return failures.Without(chunk), nil
}

func noteChunk(columns []staged, chunk rows.Rows) []staged {
	for _, name := range chunk.Keys() {
		c := chunk.ColumnOrNull(name)
		_, variants := c.Variants(nil)
		columns = note(columns, name)
		for _, variant := range variants {
			if variant.Len > 0 {
				columns = note(columns, name, variant.Type)
			}
		}
	}
	return columns
}

// put stages a chunk, whose columns are noted already.
func (w *writer) put(ctx context.Context, chunk rows.Rows, columns []staged) error {
	if chunk.Len() == 0 {
		return nil
	}
	for _, c := range columns {
		w.part.Columns = note(w.part.Columns, c.Name, c.Types...)
	}
	w.part.Rows += int64(chunk.Len())
	return w.add(ctx, chunk)
}

func (w *writer) parts() []part { return append(slices.Clip(w.earlier), w.part) }

// Close implements [loader.Writer].
func (w *writer) Close() error { return w.end() }

// Encode implements [loader.Writer].
func (w resumableWriter) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	chunk, err := w.screen(chunk, fail)
	columns := noteChunk(nil, chunk)
	if w.columns != nil { // a table that this load makes has no constraint for a row to break
		chunk = withPlaces(chunk, false)
	}
	return func(ctx context.Context, receipt loader.Receipt) error {
		receipt.Written(chunk.Len())
		return w.put(ctx, chunk, columns)
	}, err
}

// Checkpoint implements [loader.Checkpointer]. A job's chunks are committed as they are staged.
func (w resumableWriter) Checkpoint(context.Context) (loader.Position, error) {
	return partsFormat.Encode(w.parts()), nil
}

// Finish implements [loader.Writer].
func (w resumableWriter) Finish(context.Context) (loader.Position, error) {
	return partsFormat.Encode(w.parts()), w.end()
}
