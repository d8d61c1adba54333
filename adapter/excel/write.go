package excel

import (
	"context"
	"errors"
	"fmt"
	"io"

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
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	loader.FileOptions[Loader, writeOptions]
}

type writeOptions struct {
	sheet    string
	noHeader bool
}

// Write writes a file that appears whole or not at all.
func Write(path string) (l Loader) {
	l.Files, l.Format = loader.FilesAt(path), writeOptions{sheet: firstSheet}
	return l
}

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.Files = loader.FilesTo(w)
	return l
}

// Sheet names the sheet. The default is Sheet1.
func (l Loader) Sheet(name string) Loader {
	l.Format.sheet = name
	return l
}

// NoHeader leaves out the row of column names.
func (l Loader) NoHeader() Loader {
	l.Format.noHeader = true
	return l
}

func (l Loader) String() string { return "Excel(" + l.Files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if storage.Compressed(l.Files.Path) {
		return nil, errors.New("a workbook is compressed inside: drop the last extension")
	}
	f := &fileFormat{noHeader: l.Format.noHeader}
	if err := f.makeEmpty(l.Format.sheet); err != nil {
		return nil, fmt.Errorf("the Sheet %q: %w", l.Format.sheet, err)
	}
	return l.Files.Prepare(ctx, setup, blockfile.File(".xlsx", f))
}
