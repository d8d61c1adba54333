package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/regroup"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// filesAtOnce is how many files are being put together.
const filesAtOnce = 4

// A sealedBatch is too long for a position, so it is staged, and the position names that file.
type sealedBatch struct {
	Keys []entry.Field `json:"keys"`
	// Columns are those of the files, if they hold types.
	Columns []entry.Field `json:"columns,omitempty"`
	Files   []namedFile   `json:"files"`
}

type namedFile struct {
	Name   string       `json:"name"` // from the target
	Sealed storage.File `json:"sealed"`
}

var (
	sealedBatchFormat = stored.Format[sealedBatch]{Name: "list of sealed files", Version: 1}
	sealedFolder      = stored.Format[storage.File]{Name: "sealed folder", Version: 1}
)

func (t *folderTarget) Seal(ctx context.Context, finished []Position) (Position, error) {
	ledger, err := t.checkMode(ctx)
	if err != nil {
		return nil, err
	}
	whole, parts, err := t.unite(finished)
	if err != nil {
		return nil, err
	}
	columns := fileColumns(whole.Columns, whole.Keys)
	sealed := sealedBatch{Keys: whole.Keys}
	if t.format.Typed && whole.HasRows {
		sealed.Columns = slices.Clone(columns)
	}
	if err := t.checkTypes(ledger, sealed); err != nil {
		return nil, err
	}
	files, err := t.writeFiles(ctx, parts, columns)
	if _, misfit := errors.AsType[*rows.ValueError](err); misfit && t.setup.Schema.IsOpen() {
		for k := range columns { // a common type did not hold some value, so each file finds its own
			columns[k].Type = entry.AnyType
		}
		files, err = t.writeFiles(ctx, parts, columns)
	}
	if err == nil && !whole.HasRows && t.batch.Replaces {
		files, err = t.writeEmptyFile(ctx, columns)
	}
	if err != nil {
		return nil, err
	}
	t.batch.Order = ledger.NextOrder()
	for i := range files {
		files[i].Name += t.batch.FileName(i, len(files))
	}
	sealed.Files = files
	list, err := t.staging.Put(ctx, sealedBatchFormat.Encode(sealed))
	if err != nil {
		return nil, err
	}
	return sealedFolder.Encode(list), nil
}

// checkTypes refuses files that could not be read with those that stay, and keys that could miss their folders.
func (t *folderTarget) checkTypes(ledger fileset.Ledger, sealed sealedBatch) error {
	if t.batch.Replaces {
		return nil
	}
	for _, b := range ledger.Current() {
		f, was, clash := firstClash(b.Columns, sealed.Columns, func(a, b entry.Type) bool {
			_, ok := cast.Common(a, b)
			return ok
		})
		if !clash && t.mode == replaceKeys {
			f, was, clash = firstClash(b.Keys, sealed.Keys, fileset.SpeltAlike)
		}
		if clash {
			return fmt.Errorf("column %q is %s, and %s in the files that %s has: cast it, or replace the folder", f.Name, f.Type, was, t.Path)
		}
	}
	return nil
}

// firstClash finds an added column whose type is known and does not go with its old one.
func firstClash(old, added []entry.Field, fit func(a, b entry.Type) bool) (_ entry.Field, was entry.Type, found bool) {
	known := func(t entry.Type) bool { return t.Kind != entry.KindAny && t.Kind != entry.KindNull }
	schema := rows.NewSchema(old...)
	for _, f := range added {
		if k := schema.Index(f.Name); k >= 0 && known(f.Type) && known(old[k].Type) && !fit(old[k].Type, f.Type) {
			return f, old[k].Type, true
		}
	}
	return entry.Field{}, was, false
}

// unite returns the keys and columns of all partitions together, and the rows of each.
func (t *folderTarget) unite(finished []Position) (whole folderPart, parts []regroup.Staged, _ error) {
	whole.Keys = slices.Clone(t.batch.Keys)
	var columns variants.Columns
	for _, position := range finished {
		p, err := t.part(position)
		if err != nil {
			return whole, nil, err
		}
		for k, key := range p.Keys {
			uniteKey(&whole.Keys[k], key.Type)
		}
		columns.Mix(p.Columns...)
		parts, whole.HasRows = append(parts, p.Staged), whole.HasRows || p.HasRows
	}
	if whole.Columns = columns.Fields; !t.setup.Schema.IsOpen() {
		whole.Columns = t.setup.Schema.Fields()
	}
	for k, key := range whole.Keys {
		declared, err := rows.NewSchema(whole.Columns...).Type(key.Name)
		switch {
		case err != nil && whole.HasRows:
			return whole, nil, fmt.Errorf("PartitionBy: %w", err)
		case len(whole.Columns) == len(whole.Keys): // a file needs a column
			whole.Keys[k].Type = entry.AnyType
		case key.Type.Kind == entry.KindNull && declared.Kind != entry.KindAny:
			whole.Keys[k].Type = declared
		}
	}
	return whole, parts, nil
}

// fileColumns leaves out the keys that their folders stand for.
func fileColumns(columns, keys []entry.Field) []entry.Field {
	return slices.DeleteFunc(slices.Clone(columns), func(f entry.Field) bool {
		return slices.ContainsFunc(keys, func(key entry.Field) bool { return key.Name == f.Name && key.Type.Kind != entry.KindAny })
	})
}

// writeEmptyFile gives readers the columns of a result that has no rows.
func (t *folderTarget) writeEmptyFile(ctx context.Context, columns []entry.Field) (_ []namedFile, err error) {
	s := t.newSeries(columns)
	for _, key := range t.partitionBy {
		s.folder += fileset.FolderName(key, entry.Value{}) + "/"
	}
	defer func() { err = errs.Also(err, s.close()) }()
	if err = s.open(ctx); err == nil {
		err = s.finish(ctx)
	}
	return s.files, err
}

// writeFiles returns the files in order, each named by its folder alone.
func (t *folderTarget) writeFiles(ctx context.Context, parts []regroup.Staged, columns []entry.Field) ([]namedFile, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var writers errgroup.Group
	writers.SetLimit(filesAtOnce)
	var written []*[]namedFile
	var chunks chan rows.Rows // of the folder in hand
	var folder string
	endFolder := func() {
		if chunks != nil {
			close(chunks)
		}
	}
	template := t.newSeries(columns)
	err := regroup.Merge(ctx, t.staging, parts, t.memory(), func(label string, chunk rows.Rows) error {
		if chunks == nil || label != folder {
			endFolder()
			s, files, own := *template, new([]namedFile), make(chan rows.Rows, 2)
			s.folder, folder, chunks, written = label, label, own, append(written, files)
			writers.Go(func() (err error) {
				if *files, err = s.writeAll(ctx, own); err != nil {
					cancel(err)
				}
				return nil
			})
		}
		select {
		case chunks <- chunk:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	if err != nil {
		cancel(err)
	}
	endFolder()
	_ = writers.Wait() // the first error is the context's cause
	var all []namedFile
	for _, files := range written {
		all = append(all, *files...)
	}
	return all, context.Cause(ctx)
}
