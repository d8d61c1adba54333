package loader

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A destination is a file in a store, or a stream.
type destination struct {
	path     string
	store    storage.Store
	stream   io.Writer
	isStream bool
}

func toFile(path string) destination   { return destination{path: path, store: storage.Local()} }
func toStream(w io.Writer) destination { return destination{stream: w, isStream: true} }

func (d destination) traits() Traits {
	return Traits{Staged: !d.isStream, Borrows: true, Replaces: storage.Identify(d.store, d.path)}
}

func (d destination) describe(format string) string {
	if d.isStream {
		return format + "(<writer>)"
	}
	return format + "(" + d.path + ")"
}

func (d destination) prepare(ctx context.Context, s syntax, setup Setup) (Target, error) {
	switch {
	case !d.isStream && d.path == "":
		return nil, errors.New("the path is empty")
	case !d.isStream && d.store == nil:
		return nil, errors.New("the store is nil")
	case !d.isStream:
		staged, err := stage(ctx, d.store, d.path, s, setup)
		if err != nil {
			return nil, err
		}
		return fileTarget{staged}, nil
	case d.stream == nil:
		return nil, errors.New("the io.Writer is nil")
	case isTabular(s) && setup.Schema.IsOpen() || setup.Partitions > 1:
		staged, err := stage(ctx, storage.Local(), filepath.Join(os.TempDir(), "rowmill-"+setup.Run), s, setup)
		if err != nil {
			return nil, err
		}
		return stagedStreamTarget{staged, d.stream}, nil
	}
	return streamTarget{syntax: s, schema: setup.Schema, out: d.stream}, nil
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

// A fileTarget publishes its staged text as a file.
type fileTarget struct{ stagedText }

func (t fileTarget) Seal(ctx context.Context, finished []Position) (Position, error) {
	parts, err := t.parts(finished)
	if err != nil {
		return nil, err
	}
	var file storage.File
	if len(parts) == 1 && len(parts[0].Spans) <= 1 {
		file, err = t.staging.Seal(ctx, parts[0].Content)
	} else {
		file, err = t.staging.Compose(ctx, func(w io.Writer) error { return t.unite(ctx, w, parts) })
	}
	if err != nil {
		return nil, err
	}
	return sealedFile.Encode(file), nil
}

func (t fileTarget) Publish(ctx context.Context, sealed Position) error {
	file, err := sealedFile.Decode(sealed)
	if err != nil {
		return err
	}
	return t.staging.Publish(ctx, file)
}

// A stagedStreamTarget publishes its staged text by copying it to a stream.
type stagedStreamTarget struct {
	stagedText
	out io.Writer
}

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
