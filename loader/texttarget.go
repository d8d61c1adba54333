package loader

import (
	"context"
	"io"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func (f Files) describe(format string) string { return format + "(" + f.String() + ")" }

// prepareText is Prepare for a text format, which unlike any other can reach a stream as its rows come.
func (f Files) prepareText(ctx context.Context, s syntax, setup Setup) (Target, error) {
	if !f.isStream {
		return f.Prepare(ctx, setup, FileFormat{
			Extension: s.extension(), TakesAnyRow: isTabular(s), Extend: s.extender(setup.Schema),
			Start: func(staging *storage.Staging, setup Setup) FileTarget {
				return textFile{stagedText{s, setup.Schema, staging}}
			},
		})
	}
	if err := f.checkStream(); err != nil {
		return nil, err
	}
	if isTabular(s) && setup.Schema.IsOpen() || setup.Partitions > 1 || setup.Partitioned {
		staging, err := stageStream(ctx, setup)
		if err != nil {
			return nil, err
		}
		return stagedStreamTarget{stagedText{s, setup.Schema, staging}, f.stream}, nil
	}
	return streamTarget{syntax: s, schema: setup.Schema, out: f.stream}, nil
}

// A streamTarget shows rows as they are committed.
type streamTarget struct {
	Unstaged
	syntax syntax
	schema rows.Schema
	out    io.Writer
}

func (t streamTarget) Open(context.Context, int, Position) (Writer, error) {
	return streamWriter{newTextWriter(t.syntax, t.schema, t.out)}, nil
}

type streamWriter struct{ *textWriter }

func (w streamWriter) Finish(context.Context) (Position, error) { return nil, w.finish() }
func (w streamWriter) Close() error                             { return nil }

// A textFile makes a file of its staged text.
type textFile struct{ stagedText }

func (t textFile) Seal(ctx context.Context, finished []Position) (storage.File, error) {
	parts, err := t.parts(finished)
	if err != nil {
		return storage.File{}, err
	}
	if len(parts) == 1 && len(parts[0].Spans) <= 1 {
		return t.staging.Seal(ctx, parts[0].Content)
	}
	return t.staging.Compose(ctx, func(w io.Writer) error { return t.unite(ctx, w, parts) })
}

// A stagedStreamTarget publishes its staged text by copying it to a stream.
type stagedStreamTarget struct {
	stagedText
	out io.Writer
}

func (t stagedStreamTarget) Info() Info { return Info{Staging: t.staging} }

func (t stagedStreamTarget) Seal(_ context.Context, finished []Position) (Position, error) {
	parts, err := t.parts(finished)
	if err != nil {
		return nil, err
	}
	return sealedParts.Encode(parts), nil
}

func (t stagedStreamTarget) Publish(ctx context.Context, sealed Position) error {
	parts, err := sealedParts.Decode(sealed)
	if err != nil {
		return err
	}
	return t.unite(ctx, t.out, parts)
}
