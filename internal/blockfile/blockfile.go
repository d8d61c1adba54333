// Package blockfile writes a file that is a head, blocks of rows that are encoded independently, and a tail.
//
// Where the blocks depend on columns that are not known yet, the chunks are staged as they are,
// and encoded when the file is sealed.
package blockfile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Format is one kind of such a file. S is what it must know of all the blocks; that is stored as JSON.
type Format[S any] interface {
	// String names the format and every option that changes its blocks.
	String() string
	// Needs reports whether blocks depend on the file's columns, and on their types.
	Needs() (columns, types bool)
	// Encode returns the rows that did not fail, their number, and their summary.
	Encode(a *rows.Arena, chunk rows.Rows, columns []entry.Field, fail rows.Fail) ([]byte, int, S)
	// Check says why a file cannot have these columns, or so many rows.
	Check(columns []entry.Field, count int64) error
	// Join sums up one run of blocks followed by another. The zero S is that of none.
	Join(first, second S) S
	// Wrap writes the file, and calls blocks to write those.
	Wrap(w io.Writer, columns []entry.Field, total Total[S], blocks func(io.Writer) error) error
}

// NoSummary is the S of a [Format] that needs none. Embedded, it gives the format its Join.
type NoSummary struct{}

// Join implements [Format].
func (NoSummary) Join(_, _ NoSummary) NoSummary { return NoSummary{} }

// A Total describes some blocks.
type Total[S any] struct {
	Rows    int64 `json:"rows"`
	Summary S     `json:"summary"`
	// Content is where they are staged.
	Content storage.Content `json:"content"`
}

// File returns what [loader.Files] needs of a format.
func File[S any](extension string, format Format[S]) loader.FileFormat {
	return loader.FileFormat{Extension: extension, Start: func(staging *storage.Staging, setup loader.Setup) loader.FileTarget {
		t := &target[S]{format: format, staging: staging, schema: setup.Schema}
		columns, types := format.Needs()
		t.deferred = columns && setup.Schema.IsOpen() || types && entry.StructType(setup.Schema.Fields()...).Holds(entry.KindAny)
		return t
	}}
}

type target[S any] struct {
	format   Format[S]
	staging  *storage.Staging
	schema   rows.Schema
	deferred bool // chunks are staged in place of blocks
}

// A part is what one partition has staged.
type part[S any] struct {
	Format string      `json:"format"`
	Schema rows.Schema `json:"schema"`
	// Seen has the columns of the chunks that are staged.
	Seen rows.Schema `json:"seen"`
	Total[S]
}

func partFormat[S any]() stored.Format[part[S]] {
	return stored.Format[part[S]]{Name: "position in a file of blocks", Version: 1}
}

func (t *target[S]) part(position loader.Position) (part[S], error) {
	if position == nil {
		return part[S]{Format: t.format.String(), Schema: t.schema}, nil
	}
	p, err := partFormat[S]().Decode(position)
	if err == nil && (p.Format != t.format.String() || !p.Schema.Equal(t.schema)) {
		err = fmt.Errorf("an earlier run wrote %v as %s, and this one would go on with %v as %s", p.Schema, p.Format, t.schema, t.format)
	}
	return p, err
}

func (t *target[S]) Open(ctx context.Context, _ int, from loader.Position) (loader.Writer, error) {
	earlier, err := t.part(from)
	if err == nil && !t.schema.IsOpen() {
		err = t.format.Check(t.schema.Fields(), 0)
	}
	if err != nil {
		return nil, err
	}
	return t.open(ctx, earlier)
}

func (t *target[S]) open(ctx context.Context, earlier part[S]) (*writer[S], error) {
	out, err := t.staging.Append(ctx, earlier.Content)
	return &writer[S]{target: t, done: earlier, out: out}, err
}

func (t *target[S]) Seal(ctx context.Context, finished []loader.Position) (storage.File, error) {
	var total Total[S]
	var columns rows.Schema
	if !t.schema.IsOpen() {
		columns = unite(columns, t.schema.Fields())
	}
	for _, position := range finished {
		p, err := t.part(position)
		if err != nil {
			return storage.File{}, err
		}
		total = Total[S]{total.Rows + p.Rows, t.format.Join(total.Summary, p.Summary), append(total.Content, p.Content...)}
		columns = unite(columns, p.Seen.Fields())
	}
	err := t.format.Check(columns.Fields(), total.Rows)
	if err == nil && t.deferred {
		total, err = t.encodeStaged(ctx, total.Content, columns)
	}
	if err != nil {
		return storage.File{}, err
	}
	return t.staging.Compose(ctx, func(w io.Writer) error {
		return t.format.Wrap(w, columns.Fields(), total, func(w io.Writer) error {
			return t.staging.Copy(ctx, w, total.Content, 0, total.Content.Size())
		})
	})
}

// encodeStaged stages the blocks of the chunks.
func (t *target[S]) encodeStaged(ctx context.Context, chunks storage.Content, columns rows.Schema) (_ Total[S], err error) {
	w, err := (&target[S]{format: t.format, staging: t.staging, schema: columns}).open(ctx, part[S]{})
	if err != nil {
		return Total[S]{}, err
	}
	in, out := io.Pipe()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		out.CloseWithError(t.staging.Copy(ctx, out, chunks, 0, chunks.Size()))
	}()
	var arena rows.Arena
	for left := chunks.Size(); left > 0 && err == nil; arena.Reset() {
		var chunk rows.Rows
		var size int64
		if chunk, size, err = frame.Read(in, "of staged rows", left); err == nil {
			data, n, summary := t.format.Encode(&arena, chunk, columns.Fields(), func(_ int, cause error) bool {
				err = fmt.Errorf("under the type that holds the column's other values: %w", cause)
				return false
			})
			left, err = left-size, errors.Join(err, w.write(data, n, summary))
		}
	}
	in.CloseWithError(io.ErrClosedPipe)
	if <-copied; err == nil {
		w.done.Content, err = w.out.Finish()
	}
	return w.done.Total, errors.Join(err, w.Close())
}
