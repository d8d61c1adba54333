// Package avro reads and writes Avro container files.
//
// [Read] takes a file, a folder or a glob. [Write] makes a file that appears whole or not at all.
// Both turn blocks straight into columns or back, on all cores, and go on from a checkpoint after a crash.
package avro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An Extractor reads Avro container files, and unites their columns by name.
type Extractor struct{ input fileset.Input }

// Read reads the files that path names, which may be a glob or a folder.
func Read(path string) Extractor { return Extractor{fileset.Path(path)} }

// ReadFrom reads one file from r.
func ReadFrom(r io.Reader) Extractor { return Extractor{fileset.Reader(r)} }

// Store looks for the path in s, and not on the local disk.
func (e Extractor) Store(s storage.Store) Extractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column of this name, with each row's file.
func (e Extractor) FileColumn(name string) Extractor {
	e.input.FileColumn = name
	return e
}

func (e Extractor) String() string { return fmt.Sprintf("Avro(%s)", e.input) }

type source struct {
	filescan.Files
	united variants.Columns
	own    rows.Schema
}

// Open implements [extractor.Extractor].
func (e Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	s := &source{}
	if s.Set, err = e.input.Reopen(ctx, saved); err != nil {
		return nil, err
	}
	var last *file
	for i := range s.Set.Files {
		if last, err = s.open(ctx, i, last); err == nil {
			s.unite(last.row)
			err = last.Close()
		}
		if err != nil {
			return nil, errors.Join(err, s.Close(ctx))
		}
	}
	return s, nil
}

// open reads a file's header. It spares parsing a schema that is that of before, which may be nil.
func (s *source) open(ctx context.Context, i int, before *file) (*file, error) {
	r, err := s.Set.Decompressed(ctx, i)
	if err != nil {
		return nil, err
	}
	f := &file{Closer: r, name: s.Set.Files[i].Name}
	switch f.container, err = openContainer(r); {
	case err != nil:
	case before != nil && bytes.Equal(before.schema, f.schema):
		f.row = before.row
	default:
		if f.row, err = parseSchema(f.schema); err != nil {
			err = fmt.Errorf("the schema: %w", err)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.name, err), r.Close())
	}
	return f, nil
}

// unite adds a file's columns. One whose types have nothing in common keeps each value's own.
func (s *source) unite(row *node) {
	for i, f := range row.to.Fields {
		s.united.Mix(entry.Field{Name: f.Name, Type: row.meant[i]})
	}
	s.own = s.united.Schema()
}

func (s *source) Schema() rows.Schema    { return s.Set.Schema(s.own) }
func (s *source) State() ([]byte, error) { return s.Set.State() }

func (s *source) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	s.Set.LastPass()
	wanted := s.own.Keep(scan.Columns.Has).Fields()
	var last *file
	return s.Cutter(s.own, scan, func(ctx context.Context, i int) (_ filescan.File, err error) {
		if last, err = s.open(ctx, i, last); err != nil {
			return nil, err
		}
		last.wanted = wanted
		return last, nil
	})
}
