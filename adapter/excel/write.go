package excel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes a workbook of one sheet.
//
// A value that a cell would alter is written as text: a number of more than 15 digits, a date
// before March 1900, a time finer than a millisecond, a timestamp with its zone. A row with a text
// of more than 32,767 characters fails, and so does a run with more rows than a sheet has.
type Loader struct {
	files    loader.Files
	sheet    string
	noHeader bool
}

// Write writes a file that appears whole or not at all.
func Write(path string) Loader { return Loader{files: loader.FilesAt(path), sheet: firstSheet} }

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.files = loader.FilesTo(w)
	return l
}

// Sheet names the sheet. The default is Sheet1.
func (l Loader) Sheet(name string) Loader {
	l.sheet = name
	return l
}

// NoHeader leaves out the row of column names.
func (l Loader) NoHeader() Loader {
	l.noHeader = true
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l Loader) Store(s storage.Store) Loader {
	l.files.Store = s
	return l
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (l Loader) PartitionBy(columns ...string) Loader {
	l.files.PartitionBy = slices.Clone(columns)
	return l
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (l Loader) MaxRows(n int64) Loader {
	l.files.MaxRows = n
	return l
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (l Loader) MaxBytes(n int64) Loader {
	l.files.MaxBytes = n
	return l
}

// Append makes the path a folder, and adds files to those that are there.
func (l Loader) Append() Loader {
	l.files.Mode = loader.Append
	return l
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (l Loader) FailIfExists() Loader {
	l.files.Mode = loader.FailIfExists
	return l
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (l Loader) ReplaceKeys() Loader {
	l.files.Mode = loader.ReplaceKeys
	return l
}

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits { return l.files.Traits() }

func (l Loader) String() string { return "Excel(" + l.files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if storage.Compressed(l.files.Path) {
		return nil, errors.New("a workbook is compressed inside: drop the last extension")
	}
	f := &fileFormat{noHeader: l.noHeader}
	if err := f.makeEmpty(l.sheet); err != nil {
		return nil, fmt.Errorf("the Sheet %q: %w", l.sheet, err)
	}
	return l.files.Prepare(ctx, setup, blockfile.File(".xlsx", f))
}
